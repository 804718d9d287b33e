import type { Prisma } from '../database/rows.js';

type Rows = { [Name in Prisma.ModelName]: Prisma.TypeMap['model'][Name]['payload']['scalars'] };

export type Table = keyof Rows;

/** The primary keys of the tables that have sealed columns, where that is not `id`. */
const PRIMARY_KEYS = {
  ArchiveChunk: ['archiveId', 'position'],
  IdempotentRequest: ['key'],
  JobArtifact: ['jobId', 'kind'],
  JobProgress: ['jobId', 'attempt', 'sequence'],
  MovedState: ['runId', 'component'],
  RecoveryKey: ['generation'],
  Round: ['runId', 'number'],
  RunEvent: ['runId', 'sequence'],
  SigningKey: ['generation'],
  Variable: ['setId', 'category', 'key'],
} as const satisfies { [Name in Table]?: readonly (keyof Rows[Name])[] };

type KeyColumn<Name> = Name extends keyof typeof PRIMARY_KEYS ? (typeof PRIMARY_KEYS)[Name][number] : 'id';

export type PrimaryKey<Name extends Table> = Pick<Rows[Name], KeyColumn<Name> & keyof Rows[Name]>;

type BytesColumn<Name extends Table> = {
  [Column in keyof Rows[Name] & string]: NonNullable<Rows[Name][Column]> extends Uint8Array ? Column : never;
}[keyof Rows[Name] & string];

/** A `Bytes` column and what it holds. `Sealer` writes and reads it. */
export interface SealedColumn<Name extends Table, Column extends string, Content, Opened = Content> {
  readonly table: Name;
  readonly column: Column;
  encode(content: Content): Uint8Array;
  decode(bytes: Buffer): Opened;
}

interface Encodings<Name extends Table, Column extends string> {
  bytes(): SealedColumn<Name, Column, Uint8Array, Buffer>;
  text(): SealedColumn<Name, Column, string>;
  json<Content>(): SealedColumn<Name, Column, Content>;
}

/** Declared beside the code that owns the table, with what the column holds: bytes, text, or JSON of some type. */
export function sealedColumn<Name extends Table, Column extends BytesColumn<Name>>(
  table: Name,
  column: Column,
): Encodings<Name, Column> {
  return {
    bytes: () => ({ table, column, encode: (bytes) => bytes, decode: (bytes) => bytes }),
    text: () => ({ table, column, encode: (text) => Buffer.from(text), decode: (bytes) => bytes.toString() }),
    json: <Content>() => ({
      table,
      column,
      encode: (content: Content) => Buffer.from(JSON.stringify(content)),
      decode: (bytes: Buffer) => JSON.parse(bytes.toString()) as Content,
    }),
  };
}

export function primaryKeyOf(table: string): readonly string[] {
  return (PRIMARY_KEYS as Partial<Record<string, readonly string[]>>)[table] ?? ['id'];
}

/** What a value is bound to, as in `Round.plan:run-123/1`. It is part of the stored format. */
export function placeOf({ table, column }: { table: string; column: string }, row: object): string {
  const key = primaryKeyOf(table).map((name) => (row as Record<string, string | number>)[name]);
  return `${table}.${column}:${key.join('/')}`;
}
