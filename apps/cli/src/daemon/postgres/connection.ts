import pg from 'pg';
import { hasCode } from '#errors';
import { LOOPBACK } from '../system/ports.js';

export const SUPERUSER = 'postgres';

const CANNOT_CONNECT_NOW = '57P03';
const INVALID_PASSWORD = '28P01';

/** Each role has a database of its own name. */
export function urlOf({ port, password, role = SUPERUSER }: { port: number; password: string; role?: string }): string {
  // The mode is spelled out because PGSSLMODE, set for some other database, would apply here too.
  return `postgres://${role}:${encodeURIComponent(password)}@${LOOPBACK}:${port}/${role}?sslmode=disable`;
}

export async function withClient<Result>(url: string, use: (client: pg.Client) => Promise<Result>): Promise<Result> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 5000 });
  // A lost connection also fails the running query.
  client.on('error', () => {});
  try {
    await client.connect();
    return await use(client);
  } finally {
    await client.end();
  }
}

/** `busy` is a server that is starting, recovering or stopping. */
export async function connectTo(url: string): Promise<'accepted' | 'denied' | 'busy' | 'absent'> {
  try {
    return await withClient(url, async () => 'accepted' as const);
  } catch (error) {
    if (hasCode(error, INVALID_PASSWORD)) return 'denied';
    return hasCode(error, CANNOT_CONNECT_NOW) ? 'busy' : 'absent';
  }
}
