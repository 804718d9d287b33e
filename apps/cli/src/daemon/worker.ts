import { lstat, mkdir } from 'node:fs/promises';
import path from 'node:path';
import type { z } from 'zod';
import { NetworkUnavailable, SandboxUnavailable } from '#engine';
import { startWorker, WorkerSettings } from '#worker';
import { findEngines, NO_ENGINE } from './engines.js';
import { isolationError, refuseIsolationWithoutSandbox, sandboxError } from './sandbox.js';
import { COMMON_WORK_DIR, DEFAULT_WORKER_DATA, WORKER } from './settings/catalogue.js';
import { readSettings } from './settings/read.js';
import type { Flags } from './settings/setting.js';
import { SetupError } from './setup-error.js';
import { serveUntilStopped } from './stop-request.js';

const GivenSettings = WorkerSettings.partial({ engines: true, workDir: true });
type GivenSettings = z.infer<typeof GivenSettings>;
type WorkDirectories = Pick<WorkerSettings, 'workDir' | 'sandboxWorkDir'>;

export async function runWorker(flags: Flags): Promise<void> {
  const given = readSettings(GivenSettings, WORKER, { flags, defaults: { dataDir: DEFAULT_WORKER_DATA } });
  refuseIsolationWithoutSandbox(given);
  const unusable: string[] = [];
  const engines = await findEngines(given.engines, (reason) => unusable.push(reason));
  if (engines.length === 0) throw new SetupError(['There is no engine', ...unusable, NO_ENGINE].join('\n'));
  const settings = {
    ...given,
    engines: engines.map((engine) => engine.path),
    ...(await workDirectories(given)),
  };
  await serveUntilStopped(() => startWorker(settings).catch(explainMissingSandbox));
}

/** Jobs see the same path whatever the data directory is, so that any worker can apply another's plan. */
async function workDirectories({ sandbox, dataDir, workDir }: GivenSettings): Promise<WorkDirectories> {
  if (sandbox === 'off') return { workDir: workDir ?? (await createCommonWorkDirectory()) };
  return { workDir: workDir ?? path.join(dataDir, 'jobs'), sandboxWorkDir: COMMON_WORK_DIR };
}

/** Checks the owner, since another user could have created it first. */
async function createCommonWorkDirectory(): Promise<string> {
  await mkdir(COMMON_WORK_DIR, { recursive: true, mode: 0o700 });
  const stats = await lstat(COMMON_WORK_DIR);
  if (stats.isDirectory() && stats.uid === process.geteuid?.()) return COMMON_WORK_DIR;
  throw new SetupError(
    `${COMMON_WORK_DIR} is not this user's own folder\nRemove it, or give every worker the same --work-dir (STACKD_WORK_DIR).`,
  );
}

function explainMissingSandbox(error: unknown): never {
  if (error instanceof NetworkUnavailable) throw isolationError(error.message);
  throw error instanceof SandboxUnavailable ? sandboxError(error.message) : error;
}
