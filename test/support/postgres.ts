import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import pRetry from 'p-retry';
import { startCluster } from '../../apps/cli/src/daemon/postgres/cluster.js';
import { withClient } from '../../apps/cli/src/daemon/postgres/connection.js';
import { freePort } from '../../apps/cli/src/daemon/system/ports.js';
import { descendantsOf } from './process.js';
import { tools } from './tools.js';

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

export async function startPostgres() {
  const directory = await mkdtemp(path.join(tmpdir(), 'stackd-postgres-'));
  const password = randomBytes(16).toString('hex');
  const options = { bin: tools.postgresBin, directory, password, port: await freePort(), durable: false };
  let cluster = await startCluster(options);
  let databases = 0;

  /** A crash: no checkpoint is written, and the next start has to recover. */
  async function kill() {
    cluster.process.kill('SIGQUIT');
    await cluster.ended;
  }

  return {
    /** As the superuser. */
    url: cluster.url,
    /** Gives the URL of a new, empty database. */
    async createDatabase() {
      const url = new URL(cluster.url);
      url.pathname = `test_${++databases}`;
      await withClient(cluster.url, (client) => client.query(`CREATE DATABASE ${url.pathname.slice(1)}`));
      return url.href;
    },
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
      await rm(directory, { recursive: true, force: true });
    },
  };
}
