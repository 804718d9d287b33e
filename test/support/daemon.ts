import { randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { accessTo, type CliOptions, startStackd } from './cli.js';
import { copyEmptyPostgres } from './postgres.js';
import { temporaryDirectory } from './stack-files.js';
import { tools } from './tools.js';

export interface DevOptions extends Pick<CliOptions, 'env' | 'through' | 'program' | 'isLongLived'> {
  /** One of `engines`, or a path. Without it, dev looks on PATH. */
  engine?: { path: string } | string;
  args?: string[];
  /** Left to `stackd dev` to fill. So is the usual one if the test names a program or another user. */
  dataDir?: string;
}

/**
 * For tests that are not about a job's network. Other tests open and close ports all the time, so that no namespace can
 * be reused, and making one for each job takes longer than the job.
 */
export const HOST_NETWORK = { STACKD_SANDBOX_NETWORK: 'host' };
export const ISOLATED_NETWORK = { STACKD_SANDBOX_NETWORK: 'isolated' };

export type Dev = Awaited<ReturnType<typeof startDev>>;

/** As after a first start that ended once it had initialised PostgreSQL. */
async function initialisedDataDirectory() {
  const dataDir = temporaryDirectory();
  const random = () => randomBytes(32).toString('base64url');
  const superuser = await copyEmptyPostgres(path.join(dataDir, 'database'));
  const secrets = {
    encryptionKey: randomBytes(32).toString('base64'),
    adminToken: `stackd_${random()}`,
    workerToken: random(),
    passwords: { superuser, application: random(), queue: random() },
  };
  await writeFile(path.join(dataDir, 'secrets.json'), JSON.stringify(secrets), { mode: 0o600 });
  return dataDir;
}

/** Runs the built CLI's `dev` on a free port, with the provider mirror. It fails if jobs cannot be isolated. */
export async function startDev({ engine, args = [], dataDir: given, ...options }: DevOptions) {
  const dataDir =
    given ?? (options.program || options.through ? temporaryDirectory() : await initialisedDataDirectory());
  const flags = ['--data-dir', dataDir, '--provider-mirror', tools.providerMirror, '--postgres-bin', tools.postgresBin];
  if (engine) flags.push('--engine', typeof engine === 'string' ? engine : engine.path);
  const isSandboxed = (options.env?.STACKD_SANDBOX ?? 'on') === 'on' && !args.includes('--sandbox=off');
  const env = { STACKD_SANDBOX: 'on', STACKD_SANDBOX_NETWORK: isSandboxed ? 'isolated' : '', ...options.env };
  const launch = async (port: string) => {
    const started = startStackd(['dev', '--port', port, ...flags, ...args], { ...options, env });
    await started.until(() => started.output().includes('stackd is ready'));
    return started;
  };
  let daemon = await launch('0');
  let earlierOutput = '';
  const { url, token } = JSON.parse(await readFile(path.join(dataDir, 'daemon.json'), 'utf8'));

  return {
    ...accessTo(url, token, { program: options.program }),
    dataDir,
    get pid() {
      return daemon.pid;
    },
    /** Of the daemon and its worker, over all restarts. */
    output: () => earlierOutput + daemon.output(),
    /** SIGTERM. Gives the exit status. */
    stop: () => daemon.stop(),
    /** SIGKILL, to the daemon alone. */
    kill: () => daemon.kill(),
    /** Stops it if it still runs, and starts it again with the same URL, token and data. */
    async restart() {
      await daemon.stop();
      earlierOutput += daemon.output();
      daemon = await launch(new URL(url).port);
    },
    /** The superuser's URL of dev's own database, or of its queue's. */
    async databaseUrl(database: 'stackd' | 'stackd_queue' = 'stackd') {
      const { passwords } = JSON.parse(await readFile(path.join(dataDir, 'secrets.json'), 'utf8'));
      const port = (await readFile(path.join(dataDir, 'database/cluster/postmaster.pid'), 'utf8')).split('\n')[3];
      return `postgres://postgres:${passwords.superuser}@127.0.0.1:${port}/${database}`;
    },
  };
}
