import {
  type BackendFactory,
  createPostgresBackend,
  createRedisBackend,
  DEFAULT_SCHEMA,
  type IQueueBackend,
  runMigrations,
} from 'bullmq';
import { Redis } from 'ioredis';
import pTimeout from 'p-timeout';
import pg from 'pg';
import { ignore } from '#errors';

const STORE_TIMEOUT_MS = 3000;

/**
 * The connections of one BullMQ queue or worker. BullMQ remembers a failed first connection for ever, so a link
 * is never reconnected: its user closes it and opens another.
 */
export interface Link {
  backend: BackendFactory<IQueueBackend, object>;
  options: { connection: object };
  close(): void;
}

export type OpenLink = () => Promise<Link>;

export function storeAt(url: string): OpenLink {
  if (/^rediss?:\/\//.test(url)) return () => openRedis(url);
  if (/^postgres(ql)?:\/\//.test(url)) return () => openPostgres(url);
  throw new Error('The URL of the queue must start with redis://, rediss:// or postgres://.');
}

async function openRedis(url: string): Promise<Link> {
  const client = new Redis(url, {
    lazyConnect: true,
    retryStrategy: null,
    maxRetriesPerRequest: null,
    connectTimeout: STORE_TIMEOUT_MS,
    disconnectTimeout: 0,
  });
  // `connect` only says that the connection closed; the reason comes as an event.
  let reason: unknown;
  client.on('error', (error) => (reason = error));
  try {
    await withTimeout(client.connect());
  } catch (error) {
    client.disconnect();
    throw reason ?? error;
  }
  return {
    backend: createRedisBackend as Link['backend'],
    options: { connection: client },
    close: () => client.disconnect(),
  };
}

async function openPostgres(url: string): Promise<Link> {
  const pool = new pg.Pool({
    connectionString: url,
    // A message that a crash loses is sent again, so no commit waits for the disk.
    options: `-c search_path=${DEFAULT_SCHEMA} -c synchronous_commit=off`,
    max: 3,
    keepAlive: true,
    connectionTimeoutMillis: STORE_TIMEOUT_MS,
  });
  // A lost connection fails its queries. The event that follows would end the process if nobody listened.
  pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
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

/** Adds a timeout, since a frozen store keeps its connections open without answering. */
export function withTimeout<Answer>(request: Promise<Answer>): Promise<Answer> {
  return pTimeout(request, { milliseconds: STORE_TIMEOUT_MS, message: 'The queue did not answer.' });
}
