import type { Database } from './database.js';

/** Tells whether the database is still the one that servers last wrote to, and has not gone back in time. */
export class DatabaseLocation {
  #ticks = 0n;

  constructor(private readonly db: Database) {}

  async hasChanged(): Promise<boolean> {
    const [{ isSame, isRewound }] = await this.db.direct.$queryRaw<[{ isSame: boolean; isRewound: boolean }]>`
      SELECT location = database_location(xmin) AS "isSame", ticks < ${this.#ticks} AS "isRewound" FROM "Installation"`;
    return !isSame || isRewound;
  }

  /** Leaves a mark that a copy from before now lacks. It never hides a change. */
  async tick(): Promise<void> {
    const [row] = await this.db.$queryRaw<{ ticks: bigint }[]>`
      UPDATE "Installation" SET location = database_location(pg_current_xact_id()::xid), ticks = ticks + 1
      WHERE location = database_location(xmin) AND ticks >= ${this.#ticks} RETURNING ticks`;
    if (row) this.#ticks = row.ticks;
  }

  /** Takes the database as it is now for the right one. */
  async accept(): Promise<void> {
    // Other servers may have seen a few more ticks than this one, and must not take that for a second restore.
    await this.db.$executeRaw`
      UPDATE "Installation" SET location = database_location(pg_current_xact_id()::xid),
        ticks = greatest(ticks, ${this.#ticks}) + 1000000`;
  }
}
