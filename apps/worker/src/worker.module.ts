import { mkdir } from 'node:fs/promises';
import { type DynamicModule, Module } from '@nestjs/common';
import type { Logger } from 'pino';
import { identifyEngine, type InstalledEngine, JobNetworks, Sandbox } from '#engine';
import { JobQueue } from '#queue';
import { SpareUploads } from './directory/spare-uploads.js';
import { WorkDirectory } from './directory/work-directory.js';
import { Disk } from './disk/disk.js';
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
          inject: [WorkerApi, JobQueue, Outbox],
          useFactory: async (server: WorkerApi, queue: JobQueue, outbox: Outbox) => {
            const engines = await Promise.all(settings.engines.map(identifyEngine));
            const sandbox = await openSandbox(settings, engines);
            const networks = await openNetworks(settings, sandbox, logger);
            const workDirectory = await WorkDirectory.open(settings.workDir, outbox, logger);
            const spares = new SpareUploads(workDirectory);
            const preparer = new Preparer(settings, engines, { sandbox, networks }, spares);
            const workshop = {
              settings,
              engines,
              workDirectory,
              disk: new Disk(settings.workDir),
              spares,
              networks,
              preparer,
              outbox,
            };
            return new Worker(workshop, server, queue, logger);
          },
        },
      ],
    };
  }
}

async function openSandbox(settings: WorkerSettings, engines: InstalledEngine[]): Promise<Sandbox | undefined> {
  const { sandbox, sandboxPaths, dataDir, workDir, hiddenPaths } = settings;
  if (sandbox === 'off') return undefined;
  // Only a folder that exists can be covered.
  for (const folder of [dataDir, workDir]) await mkdir(folder, { recursive: true, mode: 0o700 });
  const hidden = [dataDir, workDir, ...hiddenPaths];
  return Sandbox.open({ engines: engines.map(({ path }) => path), exposed: sandboxPaths, hidden });
}

async function openNetworks(
  { sandboxNetwork, network: rules, allowLoopback, queueUrl }: WorkerSettings,
  sandbox: Sandbox | undefined,
  logger: Logger,
): Promise<JobNetworks | undefined> {
  if (!sandbox || sandboxNetwork === 'host') {
    if (rules.deny.length > 0) logger.warn("Jobs share the worker's network, so --deny-network does not hold for them");
    return undefined;
  }
  const onError = (err: unknown): void => logger.warn({ err }, "Could not update a running job's network");
  return JobNetworks.open(sandbox, { rules, allowLoopback, queueUrl, onError });
}
