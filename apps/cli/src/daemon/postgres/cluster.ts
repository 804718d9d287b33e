import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, open, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../setup-error.js';
import { readIfPresent } from '../system/files.js';
import { LOOPBACK } from '../system/ports.js';
import { waitForExit, run, tether } from '../system/processes.js';
import { postgresAccount } from './account.js';
import { connectTo, SUPERUSER, urlOf } from './connection.js';
import { stopOrphan } from './orphan.js';

const ENVIRONMENT = { PATH: '/usr/bin:/bin', LC_ALL: 'C' };

export interface ClusterOptions {
  bin: string;
  /** Holds the cluster and its log, and is closed to other users. */
  directory: string;
  password: string;
  port: number;
  /** Without it the cluster is quicker, and does not survive a power cut. */
  durable: boolean;
}

export interface Cluster {
  process: ChildProcess;
  ended: Promise<void>;
  logFile: string;
  /** As the superuser. */
  url: string;
  stop(): Promise<void>;
}

/** The major version that made the cluster, if there is one. */
export async function clusterVersion(directory: string): Promise<number | undefined> {
  const text = await readIfPresent(path.join(dataIn(directory), 'PG_VERSION'));
  return text === undefined ? undefined : Number(text);
}

/** Runs a private PostgreSQL on loopback, creating it first if need be. It ends when this process does. */
export async function startCluster(options: ClusterOptions): Promise<Cluster> {
  const data = dataIn(options.directory);
  if (existsSync(data)) await stopOrphan(data, options.password);
  else await initialise(options);
  const cluster = await launch(options);
  await waitUntilReady(cluster);
  return cluster;
}

function dataIn(directory: string): string {
  return path.join(directory, 'cluster');
}

/** Works in a draft folder, so that an interrupted first start leaves no partial cluster. */
async function initialise({ bin, directory, password, durable }: ClusterOptions): Promise<void> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  for (const name of await readdir(directory)) {
    if (name.startsWith('draft-')) await rm(path.join(directory, name), { recursive: true, force: true });
  }
  const account = await postgresAccount();
  const draft = await mkdtemp(path.join(directory, 'draft-'));
  await account.own(draft);
  await writeFile(path.join(draft, 'password'), password, { mode: 0o600 });
  const args = ['--pgdata=cluster', '--pwfile=password', `--username=${SUPERUSER}`, '--auth=scram-sha-256'];
  args.push('--encoding=UTF8', '--locale=C', ...(durable ? [] : ['--no-sync']));
  await run(...account.command(path.join(bin, 'initdb'), args), { cwd: draft, env: ENVIRONMENT });
  await rename(dataIn(draft), dataIn(directory));
  await rm(draft, { recursive: true });
}

async function launch({ bin, directory, password, port, durable }: ClusterOptions): Promise<Cluster> {
  const settings = [`listen_addresses=${LOOPBACK}`, `port=${port}`, 'unix_socket_directories=', `fsync=${durable}`];
  const args = ['-D', dataIn(directory), ...settings.flatMap((setting) => ['-c', setting])];
  const account = await postgresAccount();
  const logFile = path.join(directory, 'postgres.log');
  const log = await open(logFile, 'w', 0o600);
  // Detached, so that Ctrl-C does not stop the database before the jobs have stored their states.
  const child = spawn(...account.command(path.join(bin, 'postgres'), args), {
    cwd: directory,
    detached: true,
    env: ENVIRONMENT,
    stdio: ['ignore', log.fd, log.fd],
  });
  tether(child, 'INT');
  const ended = waitForExit(child);
  await log.close();
  const stop = (): Promise<void> => {
    child.kill('SIGINT');
    return ended;
  };
  return { process: child, ended, logFile, url: urlOf({ port, password }), stop };
}

async function waitUntilReady(cluster: Cluster): Promise<void> {
  while (cluster.process.exitCode === null && cluster.process.signalCode === null) {
    const outcome = await connectTo(cluster.url);
    if (outcome === 'accepted') return;
    if (outcome === 'denied') {
      await cluster.stop();
      throw new SetupError('The database does not take the stored password. Restore secrets.json from a backup.');
    }
    await sleep(25);
  }
  throw new SetupError(`PostgreSQL did not start:\n${(await readFile(cluster.logFile, 'utf8')).trim()}`);
}
