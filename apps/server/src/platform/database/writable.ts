import type { Database } from './database.js';

/** Throws unless the database could store something now. It changes nothing. */
export async function checkWritable(db: Database): Promise<void> {
  // Outside a transaction, since the pool then drops a connection that fails: one to a demoted primary is of no use.
  await db.$executeRaw`DELETE FROM "Installation" WHERE false`;
  // A row may still fit into a page on a full disk. This series spills into a temporary file, which needs new blocks.
  await db.$transaction([
    db.$executeRaw`SELECT set_config('work_mem', '64kB', true), set_config('temp_tablespaces', '', true)`,
    db.$executeRaw`SELECT count(*) FROM generate_series(1, 20000)`,
  ]);
}
