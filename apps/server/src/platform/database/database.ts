import { PrismaPg } from '@prisma/adapter-pg';
import type { ClientBase, ClientConfig } from 'pg';
import type { Logger } from '../logger.js';
import { type Prisma, PrismaClient } from './rows.js';

/** A transaction, or the `Database` itself where none is needed. */
export type Transaction = Prisma.TransactionClient;

export const CONNECT_TIMEOUT_MS = 10_000;
const TRANSACTION_LIMIT_MS = 60_000;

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
  constructor(url: string, logger: Logger) {
    const onLoss = (err: Error): void => logger.warn({ err }, 'Lost a connection to PostgreSQL');
    super({
      adapter: new PrismaPg(
        // oxlint-disable-next-line typescript/no-misused-promises -- The pool awaits it, although its types do not say so.
        { ...connectionTo(url), max: 16, onConnect: limitIdleTransactions },
        { onPoolError: onLoss, onConnectionError: onLoss },
      ),
      // Prisma's 2 and 5 seconds are too short for a transaction that waits for a lock or writes a large state.
      transactionOptions: { maxWait: 30_000, timeout: TRANSACTION_LIMIT_MS },
      errorFormat: 'minimal',
    });
  }
}
