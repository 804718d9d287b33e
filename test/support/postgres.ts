import { randomBytes } from 'node:crypto';
import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import pRetry from 'p-retry';
import { inject } from 'vitest';
import { startCluster } from '../../apps/cli/src/daemon/postgres/cluster.js';
import { withClient } from '../../apps/cli/src/daemon/postgres/connection.js';
import { freePort } from '../../apps/cli/src/daemon/system/ports.js';
import { run } from '../../apps/cli/src/daemon/system/processes.js';
import { descendantsOf } from './process.js';
import { tools } from './tools.js';

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

/** Gives the URL of a new database, which is empty unless it has a template. */
async function createDatabase(superuserUrl: string, template = 'template1') {
  const url = new URL(superuserUrl);
  url.pathname = `test_${randomBytes(6).toString('hex')}`;
  await withClient(superuserUrl, (db) => db.query(`CREATE DATABASE ${url.pathname.slice(1)} TEMPLATE ${template}`));
  return url.href;
}

/** The one PostgreSQL of the database tier. Other files use it at the same time. */
export const sharedPostgres = {
  url: () => inject('sharedPostgres').url,
  createDatabase: () => createDatabase(sharedPostgres.url()),
  createMigratedDatabase: () => createDatabase(sharedPostgres.url(), inject('sharedPostgres').template),
};

/** The connections to this database that wait for a lock. Within one transaction, the answer never changes. */
export const LOCK_WAITERS = `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;

/** Puts an initialised cluster into the folder, and gives its superuser's password. */
export async function copyEmptyPostgres(destination: string) {
  const { directory, password } = inject('emptyPostgres');
  // Node's own copy does not keep the owner.
  await run('cp', ['-Rp', `${directory}/.`, destination]);
  return password;
}

/** One that an end-to-end test may kill. */
export async function startPostgres() {
  const directory = await mkdtemp(path.join(tmpdir(), 'stackd-postgres-'));
  const password = await copyEmptyPostgres(directory);
  const options = { bin: tools.postgresBin, directory, password, port: await freePort(), durable: false };
  let cluster = await startCluster(options);

  /** A crash: no checkpoint is written, and the next start has to recover. */
  async function kill() {
    cluster.process.kill('SIGQUIT');
    await cluster.ended;
  }

  return {
    /** As the superuser. */
    url: cluster.url,
    /** Gives the URL of a new, empty database. */
    createDatabase: () => createDatabase(cluster.url),
    kill,
    /** To the server and each of its connections. */
    signal(signal: NodeJS.Signals) {
      cluster.process.kill(signal);
      for (const pid of descendantsOf(cluster.process.pid!)) process.kill(pid, signal);
    },
    /** Starts it again on the same port and data, after killing it if it still runs. */
    restart: async () => {
      await kill();
      // An outgoing connection may have been given the port for a moment.
      cluster = await pRetry(() => startCluster(options), { retries: 3, minTimeout: 200 });
    },
    async stop() {
      await kill();
      await run('rm', ['-rf', directory]);
    },
  };
}
