import type { Pool, PoolClient, QueryResult } from 'pg';
import { Prisma } from './rows.js';
import type { StatementNames } from './statement-names.js';

/** Runs SQL. Prisma's client and its transactions are such, and so is `Database.direct`. */
export interface Statements {
  $queryRaw<Rows>(strings: TemplateStringsArray, ...values: unknown[]): Promise<Rows>;
  $executeRaw(strings: TemplateStringsArray, ...values: unknown[]): Promise<number>;
}

/** For a `SELECT` or `RETURNING` list, from the keys of one of Prisma's `ScalarFieldEnum`s. */
export function columnList(fields: Record<string, string>, ...omitted: string[]): Prisma.Sql {
  const names = Object.keys(fields).filter((name) => !omitted.includes(name));
  return Prisma.raw(names.map((name) => `"${name}"`).join(', '));
}

class Connection implements Statements {
  constructor(
    private readonly client: Pool | PoolClient,
    private readonly nameOf: StatementNames,
  ) {}

  async $queryRaw<Rows>(strings: TemplateStringsArray, ...values: unknown[]): Promise<Rows> {
    return (await this.#run(Prisma.sql(strings, ...values))).rows as Rows;
  }

  async $executeRaw(strings: TemplateStringsArray, ...values: unknown[]): Promise<number> {
    return (await this.#run(Prisma.sql(strings, ...values))).rowCount ?? 0;
  }

  #run({ text, values }: Prisma.Sql): Promise<QueryResult> {
    return this.client.query({ name: this.nameOf(text, values.length), text, values });
  }
}

/**
 * Prisma's connections without its client, which costs more than PostgreSQL does for a small query. It is for the
 * statements that every job causes. A `bigint` comes back as a string here, so they select none.
 */
export class Direct extends Connection {
  constructor(
    private readonly pool: Pool,
    private readonly names: StatementNames,
  ) {
    super(pool, names);
  }

  async transaction<Result>(work: (tx: Statements) => Promise<Result>): Promise<Result> {
    const client = await this.pool.connect();
    let isEnded = false;
    try {
      await client.query('BEGIN');
      const result = await work(new Connection(client, this.names));
      await client.query('COMMIT');
      isEnded = true;
      return result;
    } finally {
      // Closing the connection rolls back, even if the database no longer answers.
      client.release(!isEnded);
    }
  }
}
