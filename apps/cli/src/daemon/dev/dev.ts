import { mkdir, rm } from 'node:fs/promises';
import { identifyEngine, type InstalledEngine } from '#engine';
import { withLoopback } from '#network';
import { startServer } from '#server';
import { WorkerSettings } from '#worker';
import type { DaemonInfo } from '../discovery.js';
import { findEngines } from '../engines.js';
import {
  isolationError,
  NETWORK_ADVICE,
  whyIsolationUnavailable,
  refuseIsolationWithoutSandbox,
  sandboxError,
  SANDBOX_ADVICE,
  whySandboxUnavailable,
} from '../sandbox.js';
import type { Flags } from '../settings/setting.js';
import { SetupError } from '../setup-error.js';
import { stopRequested } from '../stop-request.js';
import { replacePrivateFile } from '../system/files.js';
import { explainPortInUse, freePort } from '../system/ports.js';
import { startDatabase } from './database.js';
import { type Layout, layoutOf } from './layout.js';
import { takeLock } from './lock.js';
import { say, sayReady } from './messages.js';
import { downloadedEngines } from './opentofu.js';
import { loadSecrets } from './secrets.js';
import { type DevSettings, readDevSettings } from './settings.js';
import { WorkerSupervisor } from './worker-supervisor.js';

/** Starts the database, the server and the worker, and stops them in reverse, so that running jobs can finish. */
export async function runDev(flags: Flags): Promise<void> {
  const settings = readDevSettings(flags);
  refuseIsolationWithoutSandbox(settings);
  const layout = layoutOf(settings.dataDir);
  await lockDataDirectory(layout);
  // Checked before the slow steps, so that a port in use fails early.
  await freePort(settings.port).catch(explainPortInUse);
  const secrets = await loadSecrets(layout);
  const { encryptionKey, workerToken } = secrets;
  const adminToken = settings.adminToken ?? secrets.adminToken;
  const engines = await findOrInstallEngines(settings, layout);
  const enginePaths = engines.map(({ path }) => path);
  const sandbox = await chooseSandbox(settings, enginePaths);
  const sandboxNetwork = sandbox === 'on' ? await chooseNetwork(settings) : 'host';

  const database = await startDatabase(layout, secrets.passwords, { given: settings.postgresBin, say });
  await using _database = onExit(() => database.cluster.stop());
  const { databaseUrl, queueUrl } = database;

  const databasePort = Number(new URL(databaseUrl).port);
  const network = withLoopback(settings.network, databasePort);
  const serverSettings = { ...settings, network, databaseUrl, queueUrl, encryptionKey, adminToken, workerToken };
  const server = await startServer(serverSettings).catch(explainPortInUse);
  await using _server = onExit(() => server.close());

  // Parsing drops the server's settings, its source credentials among them.
  const workerSettings = WorkerSettings.parse({
    ...settings,
    serverUrl: server.url,
    workerToken,
    engines: enginePaths,
    dataDir: layout.worker,
    workDir: layout.jobs,
    sandbox,
    sandboxNetwork,
    allowLoopback: true,
    closedPort: databasePort,
    hiddenPaths: [layout.root],
  });
  const worker = new WorkerSupervisor(workerSettings, say);
  await using _worker = onExit(() => worker.stop());
  await worker.started();

  const stop = stopRequested();
  const daemonInfo: DaemonInfo = { url: server.url, token: adminToken, pid: process.pid };
  await replacePrivateFile(layout.daemonInfo, JSON.stringify(daemonInfo));
  await using _daemonInfo = onExit(() => rm(layout.daemonInfo, { force: true }));
  sayReady({ url: server.url, engines, layout, postgres: database.major });

  const lostDatabase = await Promise.race([stop.then(() => false), database.cluster.ended.then(() => true)]);
  if (lostDatabase) throw new SetupError(`PostgreSQL ended\nSee ${database.cluster.logFile}, then start again.`);
  say('Stopping once the running jobs have finished. Ctrl-C again stops at once.');
}

async function lockDataDirectory({ root, locks, worker, jobs }: Layout): Promise<void> {
  try {
    // A folder that exists keeps its permissions, so each subfolder is made private too.
    for (const folder of [locks, worker, jobs]) await mkdir(folder, { recursive: true, mode: 0o700 });
  } catch (cause) {
    throw new SetupError(`Cannot keep data in ${root}\nChoose another --data-dir (STACKD_DATA_DIR)`, { cause });
  }
  await takeLock(locks);
}

async function findOrInstallEngines(settings: DevSettings, layout: Layout): Promise<InstalledEngine[]> {
  const found = await findEngines(settings.engines, say);
  return found.length > 0 ? found : Promise.all((await downloadedEngines(layout.programs, say)).map(identifyEngine));
}

async function chooseSandbox(
  { sandbox, sandboxPaths, sandboxNetwork }: DevSettings,
  engines: string[],
): Promise<'on' | 'off'> {
  if (sandbox === 'off') return 'off';
  const reason = await whySandboxUnavailable(engines, sandboxPaths);
  if (reason === undefined) return 'on';
  if (sandbox === 'on' || sandboxNetwork === 'isolated') throw sandboxError(reason);
  say(`Warning: there is no sandbox, so a stack's code can read your files and this daemon's keys: ${reason}`);
  say(SANDBOX_ADVICE);
  return 'off';
}

async function chooseNetwork({ sandboxNetwork }: DevSettings): Promise<'isolated' | 'host'> {
  if (sandboxNetwork === 'host') return 'host';
  const reason = await whyIsolationUnavailable();
  if (reason === undefined) return 'isolated';
  if (sandboxNetwork === 'isolated') throw isolationError(reason);
  say(`Warning: there is no network isolation, so a stack's code can reach all that this machine can: ${reason}`);
  say(NETWORK_ADVICE);
  return 'host';
}

function onExit(close: () => Promise<void>): AsyncDisposable {
  return { [Symbol.asyncDispose]: close };
}
