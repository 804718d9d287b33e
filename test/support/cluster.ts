import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { accessTo, collect, startStackd } from './cli.js';
import { HOST_NETWORK } from './daemon.js';
import { startPostgres } from './postgres.js';
import { freePort, type ProcessOptions, type TestProcess } from './process.js';
import type { SmallDisk } from './small-disk.js';
import { temporaryDirectory } from './stack-files.js';
import { tools } from './tools.js';
import { startValkey } from './valkey.js';

interface MemberOptions {
  args?: string[];
  env?: NodeJS.ProcessEnv;
}

interface WorkerOptions extends MemberOptions {
  /** One of `engines`. Terraform by default. */
  engine?: { path: string };
  /** Of a server or a balancer. The first server by default. */
  serverUrl?: string;
  dataDir?: string;
  pool?: string;
  /** Holds its data and work directories. */
  disk?: SmallDisk;
  through?: ProcessOptions['through'];
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;
export type ClusterServer = Awaited<ReturnType<Cluster['startServer']>>;
export type ClusterWorker = Awaited<ReturnType<Cluster['startWorker']>>;

/** PostgreSQL and Valkey, to which a test adds real servers and workers. `env` goes to each of those. */
export async function startCluster({ env: sharedEnv }: { env?: NodeJS.ProcessEnv } = {}) {
  const [postgres, valkey] = await Promise.all([startPostgres(), startValkey()]);
  const databaseUrl = await postgres.createDatabase();
  const encryptionKey = randomBytes(32).toString('base64');
  const token = randomBytes(24).toString('hex');
  const workerToken = randomBytes(24).toString('hex');
  // Holds a folder for each worker, as if it had a host of its own.
  const workDir = temporaryDirectory();
  const common = {
    STACKD_WORKER_TOKEN: workerToken,
    // Stand-ins listen there.
    STACKD_ALLOW_NETWORK: 'localhost',
    ...HOST_NETWORK,
    ...sharedEnv,
  };
  const serverUrls: string[] = [];
  const members: { kill(): Promise<unknown> }[] = [];
  let workerCount = 0;

  async function startMember(
    args: string[],
    env: NodeJS.ProcessEnv,
    isReady: (since: Date) => Promise<boolean>,
    through?: ProcessOptions['through'],
  ) {
    let current: TestProcess;
    let earlierOutput = '';
    const launch = async () => {
      const since = new Date();
      current = startStackd(args, { env, through });
      await current.until(() => isReady(since));
    };
    members.push({ kill: async () => current?.kill() });
    await launch();
    return {
      /** A change takes effect at the next restart. */
      env,
      get pid() {
        return current.pid;
      },
      output: () => earlierOutput + current.output(),
      running: () => current.running(),
      signal: (signal: NodeJS.Signals) => current.signal(signal),
      /** SIGTERM. Gives the exit status. */
      stop: () => current.stop(),
      kill: () => current.kill(),
      /** Kills it if it still runs, and starts it again with the same settings. */
      restart: async () => {
        await current.kill();
        earlierOutput += current.output();
        await launch();
      },
    };
  }

  /** All servers have the first one's URL as their issuer. */
  async function startServer({ args = [], env }: MemberOptions = {}) {
    const port = await freePort();
    const url = `http://127.0.0.1:${port}`;
    serverUrls.push(url);
    const settings = {
      STACKD_PORT: String(port),
      STACKD_PUBLIC_URL: serverUrls[0],
      STACKD_DATABASE_URL: databaseUrl,
      STACKD_QUEUE_URL: valkey.url,
      STACKD_ENCRYPTION_KEY: encryptionKey,
      STACKD_ADMIN_TOKEN: token,
    };
    const answers = () =>
      fetch(`${url}/healthz`).then(
        ({ ok }) => ok,
        () => false,
      );
    const member = await startMember(['server', ...args], { ...settings, ...common, ...env }, answers);
    return Object.assign(member, accessTo(url, token));
  }

  /** Resolves once the worker has registered, so its server must be up. */
  async function startWorker(options: WorkerOptions = {}) {
    const { args = [], env, engine, pool, disk, serverUrl = serverUrls[0]! } = options;
    const name = `worker-${++workerCount}`;
    const { dataDir = disk ? path.join(disk.path, 'data') : temporaryDirectory() } = options;
    const settings = {
      STACKD_SERVER_URL: serverUrl,
      STACKD_WORKER_NAME: name,
      STACKD_POOL: pool,
      STACKD_ENGINE: engine?.path ?? tools.terraform,
      STACKD_PROVIDER_MIRROR: tools.providerMirror,
      STACKD_DATA_DIR: dataDir,
      STACKD_WORK_DIR: path.join(disk?.path ?? workDir, name),
    };
    const { client } = accessTo(serverUrls.includes(serverUrl) ? serverUrl : serverUrls[0]!, token);
    const registered = async (since: Date) =>
      (await collect(client.workers())).some((each) => each.name === name && new Date(each.lastSeenAt) > since);
    const member = await startMember(
      ['worker', ...args],
      { ...settings, ...common, ...env },
      registered,
      options.through ?? disk?.through,
    );
    return Object.assign(member, { name, dataDir });
  }

  return {
    postgres,
    valkey,
    databaseUrl,
    encryptionKey,
    token,
    workerToken,
    workDir,
    startServer,
    startWorker,
    async stop() {
      await Promise.all(members.map((member) => member.kill()));
      await Promise.all([postgres.stop(), valkey.stop()]);
    },
  };
}
