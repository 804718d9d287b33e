import type { Transaction } from './database.js';

/** From this process's monotonic clock to the database's, which no change of the machine's own time disturbs. */
let offsetMs = Date.now() - performance.now();

/** The database's time. Servers' own clocks differ, so whatever is stored, compared or signed goes by this. */
export function now(): Date {
  return new Date(offsetMs + performance.now());
}

export function fromNow(ms: number): Date {
  return new Date(now().getTime() + ms);
}

/** Corrects `now` by no more than the answer proves, so a slow query does not spoil a good setting. */
export async function followDatabaseClock(db: Transaction): Promise<void> {
  const asked = performance.now();
  const [{ ms }] = await db.$queryRaw<[{ ms: number }]>`
    SELECT (extract(epoch FROM clock_timestamp()) * 1000)::float8 AS ms`;
  offsetMs = Math.min(Math.max(offsetMs, ms - performance.now()), ms - asked);
}
