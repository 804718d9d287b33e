import pg from 'pg';
import type { Transaction } from '../database/database.js';
import { Prisma } from '../database/rows.js';

export interface SealedCell {
  /** Where the row lay when it was listed. Any update moves it. */
  ctid: string;
  place: string;
}

interface SealedValue {
  sealed: Uint8Array;
  /** The transaction that wrote the row. */
  version: string;
}

/** A column of sealed values, as PostgreSQL's catalogue has it, so that a key rotation cannot miss a new one. */
export class StoredColumn {
  readonly #table: Prisma.Sql;
  readonly #column: Prisma.Sql;
  readonly #place: Prisma.Sql;

  private constructor(
    private readonly db: Transaction,
    readonly definition: { table: string; column: string; key: string[] },
  ) {
    const { table, column, key } = definition;
    this.#table = identifier(table);
    this.#column = identifier(column);
    this.#place = Prisma.sql`${`${table}.${column}:`}::text || concat_ws('/', ${Prisma.join(key.map(identifier))})`;
  }

  static async all(db: Transaction): Promise<StoredColumn[]> {
    const tables = Object.keys(Prisma.ModelName).filter((name) => name !== Prisma.ModelName.DataKey);
    const rows = await db.$queryRaw<{ table: string; column: string; key: string[] }[]>`
      SELECT name AS table, a.attname::text AS column, ARRAY(
        SELECT k.attname::text FROM pg_attribute k
        WHERE k.attrelid = a.attrelid AND k.attnum = ANY(i.indkey) ORDER BY array_position(i.indkey, k.attnum)
      ) AS key
      FROM unnest(${tables}::text[]) AS name
      JOIN pg_attribute a ON a.attrelid = quote_ident(name)::regclass AND a.atttypid = 'bytea'::regtype
      JOIN pg_index i ON i.indrelid = a.attrelid AND i.indisprimary`;
    return rows.map((row) => new StoredColumn(db, row));
  }

  async countOlderThan(keyId: number): Promise<number> {
    const [row] = await this.db.$queryRaw<{ count: number }[]>`SELECT count(*)::int ${this.#olderThan(keyId)}`;
    return row?.count ?? 0;
  }

  olderThan(keyId: number, limit: number): Promise<SealedCell[]> {
    return this.db.$queryRaw`SELECT ctid::text, ${this.#place} AS place ${this.#olderThan(keyId)} LIMIT ${limit}`;
  }

  /** Undefined if the row has changed since it was listed. */
  async read(cell: SealedCell): Promise<SealedValue | undefined> {
    const [value] = await this.db.$queryRaw<SealedValue[]>`
      SELECT ${this.#column} AS sealed, xmin::text AS version FROM ${this.#table} WHERE ${this.#isAt(cell)}`;
    return value;
  }

  /** False if the row has changed since it was read, which leaves it as it is. */
  async replace(cell: SealedCell, { sealed, version }: SealedValue): Promise<boolean> {
    const updated = await this.db.$executeRaw`
      UPDATE ${this.#table} SET ${this.#column} = ${sealed} WHERE ${this.#isAt(cell)} AND xmin::text = ${version}`;
    return updated > 0;
  }

  #isAt({ ctid, place }: SealedCell): Prisma.Sql {
    return Prisma.sql`ctid = ${ctid}::text::tid AND ${this.#place} = ${place} AND ${this.#column} IS NOT NULL`;
  }

  /** Reads the data key's id from the header that `Sealer` writes. */
  #olderThan(keyId: number): Prisma.Sql {
    return Prisma.sql`FROM ${this.#table} WHERE substring(${this.#column} FROM 3 FOR 4) < int4send(${keyId}::int)`;
  }
}

function identifier(name: string): Prisma.Sql {
  return Prisma.raw(pg.escapeIdentifier(name));
}
