import { type DynamicModule, Module } from '@nestjs/common';
import { identifyEngine } from '#engine';
import { JobQueue } from '#queue';
import { WorkDirectory } from './directory/work-directory.js';
import { Preparer } from './jobs/preparer.js';
import { createLogger } from './logger.js';
import { Outbox } from './recovery/outbox.js';
import { WorkerApi } from './server/worker-api.js';
import type { WorkerSettings } from './settings.js';
import { Worker } from './worker.js';

@Module({})
export class WorkerModule {
  static with(settings: WorkerSettings): DynamicModule {
    const logger = createLogger(settings);
    return {
      module: WorkerModule,
      providers: [
        { provide: WorkerApi, useFactory: () => new WorkerApi(settings) },
        { provide: Preparer, useFactory: () => new Preparer(settings) },
        {
          provide: JobQueue,
          useFactory: () => JobQueue.connect(settings.queueUrl, (err) => logger.warn({ err }, 'The queue is away')),
        },
        {
          provide: Outbox,
          inject: [WorkerApi],
          useFactory: (server: WorkerApi) => new Outbox(settings.dataDir, server, logger),
        },
        {
          provide: Worker,
          inject: [WorkerApi, JobQueue, Preparer, Outbox],
          useFactory: async (server: WorkerApi, queue: JobQueue, preparer: Preparer, outbox: Outbox) => {
            const engines = await Promise.all(settings.engines.map(identifyEngine));
            const workDirectory = await WorkDirectory.open(settings.workDir, outbox, logger);
            return new Worker({ settings, engines, workDirectory, preparer, outbox }, server, queue, logger);
          },
        },
      ],
    };
  }
}
