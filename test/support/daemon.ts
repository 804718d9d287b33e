import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { accessTo, type CliOptions, startStackd } from './cli.js';
import { temporaryDirectory } from './stack-files.js';
import { tools } from './tools.js';

export interface DevOptions extends Pick<CliOptions, 'env' | 'through' | 'program'> {
  /** One of `engines`, or a path. Without it, dev looks on PATH. */
  engine?: { path: string } | string;
  args?: string[];
  dataDir?: string;
}

export type Dev = Awaited<ReturnType<typeof startDev>>;

/** Runs the built CLI's `dev` on a free port, with the provider mirror. It fails if jobs cannot be isolated. */
export async function startDev({ engine, args = [], dataDir = temporaryDirectory(), ...options }: DevOptions) {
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
