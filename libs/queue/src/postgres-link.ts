import { createPostgresBackend, DEFAULT_SCHEMA, runMigrations } from 'bullmq';
import pg from 'pg';
import { ignore } from '#errors';
import { settleSslMode } from '#postgres';
import { type Link, STORE_TIMEOUT_MS } from './link.js';

export async function openPostgres(url: string): Promise<Link> {
  const pool = new pg.Pool({
    connectionString: await settleSslMode(url, STORE_TIMEOUT_MS),
    // oxlint-disable-next-line typescript/no-misused-promises -- The pool awaits it, although its types do not say so.
    onConnect: prepareSession,
    // A consumer listens on one.
    max: 2,
    idleTimeoutMillis: 60_000,
    keepAlive: true,
    connectionTimeoutMillis: STORE_TIMEOUT_MS,
  });
  // A lost connection fails its queries. The event that follows would end the process if nobody listened.
  pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
  // Each queue on the link adds a listener.
  pool.setMaxListeners(0);
  const close = (): void => void pool.end().catch(ignore);
  try {
    const client = await pool.connect();
    await runMigrations(client).finally(() => client.release());
  } catch (error) {
    close();
    throw error;
  }
  return { backend: createPostgresBackend as Link['backend'], options: { connection: pool }, close };
}

/** Not as startup parameters, which PgBouncer refuses. A lost message is sent again, so no commit waits for the disk. */
async function prepareSession(client: pg.ClientBase): Promise<void> {
  await client.query(`SET search_path = ${DEFAULT_SCHEMA}; SET synchronous_commit = off`);
}
