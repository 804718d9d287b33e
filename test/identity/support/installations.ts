import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { Redis } from 'ioredis';
import { startCluster } from '../../support/cluster.js';
import { ISOLATED_NETWORK, startDev, type DevOptions } from '../../support/daemon.js';
import { apiReplies } from './api-replies.js';
import type { Server } from './examples.js';
import { decrypted, files, openDatabase, processes, tables, type Place } from './places.js';

const env = { STACKD_LOG_LEVEL: 'debug', ...ISOLATED_NETWORK };

interface Parts {
  server: Server;
  databaseUrl: string;
  encryptionKey: string;
  queueUrl: string;
  queue: Place;
  folders: string[];
  daemons: { pid: number; output(): string }[];
  stop: () => Promise<unknown>;
}

export type Searchable = Awaited<ReturnType<typeof searchable>>;

/** `stackd dev`, whose queue is in PostgreSQL and whose database's files are in its data directory. */
export async function searchableDev(options: DevOptions) {
  const dev = await startDev({ ...options, env });
  const queueUrl = await dev.databaseUrl('stackd_queue');
  return searchable({
    server: dev,
    databaseUrl: await dev.databaseUrl(),
    encryptionKey: JSON.parse(await readFile(path.join(dev.dataDir, 'secrets.json'), 'utf8')).encryptionKey,
    queueUrl,
    queue: tables(queueUrl),
    folders: [dev.dataDir],
    daemons: [dev],
    stop: dev.stop,
  });
}

/** A server and a worker on Valkey, every command to which is recorded. */
export async function searchableCluster(engine: { path: string }) {
  const cluster = await startCluster({ env });
  const monitor = await new Redis(cluster.valkey.url, { lazyConnect: true }).monitor();
  const commands: string[] = [];
  monitor.on('monitor', (_time, words) => commands.push(words.join(' ')));
  const server = await cluster.startServer();
  const worker = await cluster.startWorker({ engine });
  return searchable({
    ...cluster,
    server,
    queueUrl: cluster.valkey.url,
    queue: () => [['commands', commands.join('\n')]],
    folders: [cluster.workDir, worker.dataDir],
    daemons: [server, worker],
    stop() {
      monitor.disconnect();
      return cluster.stop();
    },
  });
}

async function searchable({ server, databaseUrl, encryptionKey, queueUrl, queue, folders, daemons, stop }: Parts) {
  const database = await openDatabase(databaseUrl, encryptionKey);
  const pids = daemons.map(({ pid }) => pid);
  const places = {
    database: tables(databaseUrl),
    decrypted: decrypted(database),
    queue,
    files: files(...folders),
    'command lines': processes('cmdline', ...pids),
    environments: processes('environ', ...pids),
    logs: () => daemons.map((daemon): [string, string] => ['daemon', daemon.output()]),
    api: apiReplies(server),
  } satisfies Record<string, Place>;
  return { server, queueUrl, places, ...database, stop: () => database.db.$disconnect().then(stop) };
}
