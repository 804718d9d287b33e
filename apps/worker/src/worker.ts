import { addAbortListener } from 'node:events';
import type { OnApplicationBootstrap, OnModuleDestroy } from '@nestjs/common';
import type { Logger } from 'pino';
import { type Registration, WORKER_HEARTBEAT_MS } from '#contracts';
import { type Consumer, type JobQueue } from '#queue';
import type { Workshop } from './jobs/claimed-job.js';
import { JobRunner } from './jobs/job-runner.js';
import { repeat } from './repeat.js';
import type { WorkerApi } from './server/worker-api.js';

const TIDY_MS = 2000;
const PRUNE_MS = 60 * 60_000;
const DAY_MS = 24 * 60 * 60_000;
const LAST_RENEWAL_MS = 3000;

/** The worker's life: it registers, takes jobs, and drains. */
export class Worker implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly runner: JobRunner;
  private readonly registration: Registration;
  private chores: AsyncDisposable[] = [];
  private consumer: Consumer | undefined;

  constructor(
    private readonly workshop: Workshop,
    private readonly server: WorkerApi,
    private readonly queue: JobQueue,
    private readonly logger: Logger,
  ) {
    const { settings, engines } = workshop;
    this.runner = new JobRunner(workshop, server, logger);
    const releases = engines.map(({ name, version }) => ({ name, version }));
    this.registration = {
      name: settings.name,
      pool: settings.pool,
      engines: releases,
      sandboxed: settings.sandbox === 'on',
    };
  }

  async onApplicationBootstrap(): Promise<void> {
    const { pool, engines } = this.registration;
    const { queues } = await this.server.register(this.registration).catch(async (error: unknown) => {
      await this.workshop.workDirectory.close();
      throw error;
    });
    // Before any job, so that none starts from a state older than one that a predecessor left here.
    await this.tidy();
    await this.prune();

    this.chores = [
      repeat(WORKER_HEARTBEAT_MS, (ended) => this.renewRegistration(ended)),
      repeat(TIDY_MS, (ended) => this.tidy(ended)),
      repeat(PRUNE_MS, () => this.prune()),
    ];
    const { concurrency } = this.workshop.settings;
    this.consumer = this.queue.consume(queues, concurrency, (jobId, makeWay) => this.runner.run(jobId, makeWay));
    this.logger.info({ pool, engines, concurrency }, 'Worker started');
  }

  async onModuleDestroy(): Promise<void> {
    await this.drain();
    for (const chore of this.chores) await chore[Symbol.asyncDispose]();
    await this.workshop.outbox.deliver(AbortSignal.timeout(WORKER_HEARTBEAT_MS));
    await this.server.signOff().catch((error: unknown) => this.logger.warn({ err: error }, 'Could not sign off'));
    await this.queue.close();
    await this.workshop.spares.close();
    this.workshop.networks?.[Symbol.dispose]();
    await this.workshop.workDirectory.close();
    this.logger.info('Worker stopped');
  }

  private async drain(): Promise<void> {
    const { drainSeconds } = this.workshop.settings;
    this.logger.info({ drainSeconds }, 'Draining: taking no more jobs');
    const deadline = setTimeout(() => {
      this.server.hurry();
      this.runner.interruptAll();
    }, drainSeconds * 1000);
    await this.consumer?.drain().finally(() => clearTimeout(deadline));
  }

  private async renewRegistration(ended: AbortSignal): Promise<void> {
    // A renewal that is cut off at once can be stored after the sign-off, and list this worker again.
    const givenUp = new AbortController();
    using _grace = addAbortListener(ended, () => void setTimeout(() => givenUp.abort(), LAST_RENEWAL_MS).unref());
    await this.server.register(this.registration, givenUp.signal).catch((error: unknown) => {
      if (!ended.aborted) this.logger.warn({ err: error }, 'Could not renew the registration');
    });
  }

  private async prune(): Promise<void> {
    const { preparer, settings } = this.workshop;
    await preparer
      .pruneProviders(new Date(Date.now() - settings.providerRetentionDays * DAY_MS))
      .catch((error: unknown) => this.logger.warn({ err: error }, 'Could not prune the provider store'));
  }

  private async tidy(ended?: AbortSignal): Promise<void> {
    const report = (error: unknown): void =>
      this.logger.error({ err: error }, 'Could not clear what earlier jobs left');
    await this.workshop.workDirectory.sweep().catch(report);
    await this.workshop.outbox.deliver(ended).catch(report);
  }
}
