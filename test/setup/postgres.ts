import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { startCluster } from '../../apps/cli/src/daemon/postgres/cluster.js';
import { freePort } from '../../apps/cli/src/daemon/system/ports.js';
import { tools } from '../support/tools.js';

/** Initialises a PostgreSQL in a tier's folder, and starts it. */
export async function createPostgres(folder: string) {
  const stored = { directory: path.join(folder, 'postgres'), password: randomBytes(16).toString('hex') };
  const start = async () => startCluster({ ...stored, bin: tools.postgresBin, port: await freePort(), durable: false });
  return { stored, start, running: await start() };
}
