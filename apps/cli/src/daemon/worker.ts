import path from 'node:path';
import { startWorker, WorkerSettings } from '#worker';
import { findEngines, NO_ENGINE } from './engines.js';
import { DEFAULT_WORKER_DATA, WORKER } from './settings/catalogue.js';
import { readSettings } from './settings/read.js';
import type { Flags } from './settings/setting.js';
import { SetupError } from './setup-error.js';
import { serveUntilStopped } from './stop-request.js';

const GivenSettings = WorkerSettings.partial({ engines: true, workDir: true });

export async function runWorker(flags: Flags): Promise<void> {
  const given = readSettings(GivenSettings, WORKER, { flags, defaults: { dataDir: DEFAULT_WORKER_DATA } });
  const unfit: string[] = [];
  const engines = await findEngines(given.engines, (reason) => unfit.push(reason));
  if (engines.length === 0) throw new SetupError(['There is no engine', ...unfit, NO_ENGINE].join('\n'));
  const settings = {
    ...given,
    engines: engines.map((engine) => engine.path),
    workDir: given.workDir ?? path.join(given.dataDir, 'jobs'),
  };
  await serveUntilStopped(() => startWorker(settings));
}
