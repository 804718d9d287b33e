import { type DynamicModule, Module } from '@nestjs/common';
import type { Logger } from 'pino';
import { LoadCapacity } from './admission/load-capacity.js';
import { readingsOf } from './admission/readings.js';
import { Capacity, FixedCapacity } from './admission/capacity.js';
import { ClaimLoop } from './claiming/claim-loop.js';
import { Disk } from './disk/disk.js';
import { InstalledEngines } from './jobs/installed-engines.js';
import { Isolation } from './jobs/isolation.js';
import { JobExecutor } from './jobs/job-executor.js';
import { JobRunner } from './jobs/job-runner.js';
import { PlanInspector } from './jobs/plan-inspector.js';
import { Preparer } from './jobs/preparer.js';
import { ProviderServing } from './jobs/provider-serving.js';
import { createLogger } from './logger.js';
import { StateSpool } from './recovery/state-spool.js';
import { WorkerApi } from './server/worker-api.js';
import type { WorkerSettings } from './settings.js';
import { LOGGER, SETTINGS } from './tokens.js';
import { SpareUploads } from './work-directory/spare-uploads.js';
import { WorkDirectory } from './work-directory/work-directory.js';
import { Worker } from './worker.js';

@Module({
  providers: [
    { provide: LOGGER, inject: [SETTINGS], useFactory: createLogger },
    { provide: Capacity, inject: [SETTINGS, Disk, LOGGER], useFactory: capacityFor },
    { provide: InstalledEngines, inject: [SETTINGS], useFactory: InstalledEngines.identify },
    { provide: Isolation, inject: [SETTINGS, InstalledEngines, LOGGER], useFactory: Isolation.open },
    // Isolation is injected only for the order: a worker that fails its checks must not leave a presence pipe open.
    { provide: WorkDirectory, inject: [SETTINGS, StateSpool, LOGGER, Isolation], useFactory: WorkDirectory.open },
    ClaimLoop,
    Disk,
    JobExecutor,
    JobRunner,
    PlanInspector,
    Preparer,
    ProviderServing,
    SpareUploads,
    StateSpool,
    Worker,
    WorkerApi,
  ],
})
export class WorkerModule {
  static with(settings: WorkerSettings): DynamicModule {
    return { module: WorkerModule, providers: [{ provide: SETTINGS, useValue: settings }] };
  }
}

function capacityFor({ concurrency }: WorkerSettings, disk: Disk, logger: Logger): Capacity {
  return concurrency ? new FixedCapacity(concurrency) : new LoadCapacity(readingsOf(disk), logger);
}
