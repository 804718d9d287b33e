import pg from 'pg';
import { ignore } from '#errors';

/** Its error names the address, and has the driver's as its cause. */
export async function connect(config: pg.ClientConfig): Promise<pg.Client> {
  const client = new pg.Client(config);
  // A lost connection also fails the query, which is where it is reported.
  client.on('error', ignore);
  try {
    await client.connect();
    return client;
  } catch (cause) {
    const { message, code } = cause as NodeJS.ErrnoException;
    throw new Error(`Cannot connect to PostgreSQL at ${client.host}:${client.port}: ${message || code}`, { cause });
  }
}
