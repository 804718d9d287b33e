import { type Cluster, clusterVersion, startCluster } from '../postgres/cluster.js';
import { urlOf } from '../postgres/connection.js';
import { findPostgres } from '../postgres/installation.js';
import { ensureRoles } from '../postgres/roles.js';
import { freePort } from '../system/ports.js';
import type { Layout } from './layout.js';
import type { DevSecrets } from './secrets.js';

export interface DevDatabase {
  cluster: Cluster;
  major: number;
  databaseUrl: string;
  /** The worker gets this one, so its role cannot enter the application's database. */
  queueUrl: string;
}

export async function startDatabase(
  layout: Layout,
  passwords: DevSecrets['passwords'],
  search: { given?: string; say(message: string): void },
): Promise<DevDatabase> {
  const directory = layout.database;
  const existing = await clusterVersion(directory);
  const { bin, major } = await findPostgres({ ...search, major: existing, programs: layout.programs });
  const port = await freePort();
  const cluster = await startCluster({ bin, directory, password: passwords.superuser, port, durable: true });
  try {
    await ensureRoles(cluster.url, { stackd: passwords.application, stackd_queue: passwords.queue });
  } catch (error) {
    await cluster.stop();
    throw error;
  }
  return {
    cluster,
    major,
    databaseUrl: urlOf({ port, role: 'stackd', password: passwords.application }),
    queueUrl: urlOf({ port, role: 'stackd_queue', password: passwords.queue }),
  };
}
