import type { Statements } from './direct.js';

/** For what has no row to lock. Held until the transaction ends. */
export async function lockName(tx: Statements, name: string): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${name}, 0))`;
}
