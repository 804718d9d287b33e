import { PrismaPg } from '@prisma/adapter-pg';
import type { ClientConfig } from 'pg';
import type { Logger } from '../logger.js';
import { PrismaClient, type Prisma } from './generated/client.js';

/** A transaction, or the `Database` itself where none is needed. */
export type Transaction = Prisma.TransactionClient;

export function connectionTo(url: string): ClientConfig {
  return {
    connectionString: url,
    application_name: 'stackd',
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
}

export class Database extends PrismaClient {
  constructor(url: string, logger: Logger) {
    const onLoss = (err: Error): void => logger.warn({ err }, 'Lost a connection to PostgreSQL');
    super({
      adapter: new PrismaPg({ ...connectionTo(url), max: 16 }, { onPoolError: onLoss, onConnectionError: onLoss }),
      // Prisma's 2 and 5 seconds are too short for a transaction that waits for a lock or writes a large state.
      transactionOptions: { maxWait: 30_000, timeout: 60_000 },
      errorFormat: 'minimal',
    });
  }
}
