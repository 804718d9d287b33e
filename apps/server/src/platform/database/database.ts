import { PrismaPg } from '@prisma/adapter-pg';
import pg, { type ClientBase, type ClientConfig } from 'pg';
import { ignore } from '#errors';
import type { Logger } from '../logger.js';
import { Direct } from './direct.js';
import { type Prisma, PrismaClient } from './rows.js';
import { statementNames } from './statement-names.js';

/** A transaction, or the `Database` itself where none is needed. */
export type Transaction = Prisma.TransactionClient;

export const CONNECT_TIMEOUT_MS = 10_000;
const TRANSACTION_LIMIT_MS = 60_000;
/** Long enough to keep a connection's prepared statements from a plan to its apply. */
const IDLE_MS = 60_000;

export function connectionTo(url: string): ClientConfig {
  return {
    connectionString: url,
    application_name: 'stackd',
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
}

/**
 * A server that freezes or is cut off within a transaction would otherwise hold its locks for hours. It is set after
 * connecting, since PgBouncer refuses it as a startup parameter.
 */
export async function limitIdleTransactions(client: ClientBase): Promise<void> {
  await client.query(`SET idle_in_transaction_session_timeout = ${TRANSACTION_LIMIT_MS}`);
}

export class Database extends PrismaClient {
  readonly direct: Direct;

  constructor(url: string, logger: Logger) {
    const onLoss = (err: Error): void => logger.warn({ err }, 'Lost a connection to PostgreSQL');
    // oxlint-disable-next-line typescript/no-misused-promises -- The pool awaits it, although its types do not say so.
    const pool = new pg.Pool({ ...connectionTo(url), max: 16, idleTimeoutMillis: IDLE_MS, onConnect: prepareSession });
    pool.on('error', ignore).on('connect', (client) => client.on('error', onLoss));
    const names = statementNames();
    super({
      adapter: new PrismaPg(pool, {
        disposeExternalPool: true,
        statementNameGenerator: ({ sql, args }) => names(sql, args.length),
      }),
      // Prisma's 2 and 5 seconds are too short for a transaction that waits for a lock or writes a large state.
      transactionOptions: { maxWait: 30_000, timeout: TRANSACTION_LIMIT_MS },
      errorFormat: 'minimal',
    });
    this.direct = new Direct(pool, names);
  }
}

async function prepareSession(client: ClientBase): Promise<void> {
  await limitIdleTransactions(client);
  // Prisma takes every time for UTC, whatever zone the database writes it in.
  await client.query("SET TimeZone = 'UTC'");
}
