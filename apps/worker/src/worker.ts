import { addAbortListener } from 'node:events';
import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import type { Logger } from 'pino';
import { type Registration, WORKER_HEARTBEAT_MS } from '#contracts';
import { supplyDigest } from '#providers';
import { ClaimLoop } from './claiming/claim-loop.js';
import { Disk } from './disk/disk.js';
import { InstalledEngines } from './jobs/installed-engines.js';
import { Isolation } from './jobs/isolation.js';
import { JobRunner } from './jobs/job-runner.js';
import { Preparer } from './jobs/preparer.js';
import { StateSpool } from './recovery/state-spool.js';
import { repeat } from './repeat.js';
import { WorkerApi } from './server/worker-api.js';
import type { WorkerSettings } from './settings.js';
import { LOGGER, SETTINGS } from './tokens.js';
import { SpareUploads } from './work-directory/spare-uploads.js';
import { WorkDirectory } from './work-directory/work-directory.js';

const CLEAN_UP_MS = 2000;
const PRUNE_MS = 60 * 60_000;
const DAY_MS = 24 * 60 * 60_000;
const LAST_RENEWAL_MS = 3000;

/** Registers with the server, takes jobs, and drains at shutdown. */
@Injectable()
export class Worker implements OnApplicationBootstrap, OnModuleDestroy {
  readonly #registration: Registration;
  #loops: AsyncDisposable[] = [];

  constructor(
    @Inject(SETTINGS) private readonly settings: WorkerSettings,
    @Inject(LOGGER) private readonly logger: Logger,
    private readonly server: WorkerApi,
    private readonly claims: ClaimLoop,
    private readonly disk: Disk,
    private readonly runner: JobRunner,
    private readonly workDirectory: WorkDirectory,
    private readonly spool: StateSpool,
    private readonly spares: SpareUploads,
    private readonly preparer: Preparer,
    private readonly isolation: Isolation,
    { releases }: InstalledEngines,
  ) {
    this.#registration = {
      name: settings.name,
      pool: settings.pool,
      engines: releases,
      sandboxed: settings.sandbox === 'on',
    };
  }

  async onApplicationBootstrap(): Promise<void> {
    const { pool, engines } = this.#registration;
    await this.server.register(await this.#describe()).catch(async (error: unknown) => {
      await this.workDirectory.close();
      throw error;
    });
    // Before any job, so that none starts from a state older than one that an earlier worker left here.
    await this.#cleanUp();
    await this.#prune();

    this.#loops = [
      repeat(WORKER_HEARTBEAT_MS, (ended) => this.#renewRegistration(ended)),
      repeat(CLEAN_UP_MS, (ended) => this.#cleanUp(ended)),
      repeat(PRUNE_MS, () => this.#prune()),
    ];
    const { concurrency = 'by load' } = this.settings;
    this.claims.start(this.#registration);
    this.logger.info({ pool, engines, concurrency }, 'Worker started');
  }

  async onModuleDestroy(): Promise<void> {
    await this.#drain();
    for (const loop of this.#loops) await loop[Symbol.asyncDispose]();
    await this.spool.deliver(AbortSignal.timeout(WORKER_HEARTBEAT_MS));
    await this.server.signOff().catch((error: unknown) => this.logger.warn({ err: error }, 'Could not sign off'));
    await this.spares.close();
    this.isolation[Symbol.dispose]();
    await this.workDirectory.close();
    this.logger.info('Worker stopped');
  }

  async #describe(): Promise<Registration> {
    const { providerMirror, lockFile } = this.settings;
    return { ...this.#registration, providerSupply: await supplyDigest(providerMirror, lockFile) };
  }

  async #drain(): Promise<void> {
    const { drainSeconds } = this.settings;
    const deadline = setTimeout(() => {
      this.server.limitRetries();
      this.runner.interruptAll();
    }, drainSeconds * 1000);
    await this.claims.stop();
    this.logger.info({ drainSeconds }, 'Draining: taking no more jobs');
    await this.runner.allEnded();
    clearTimeout(deadline);
  }

  async #renewRegistration(ended: AbortSignal): Promise<void> {
    // It takes no job, so runs should say that they lack a worker.
    if (!this.disk.hasRoomForJob) return;
    // A renewal that is cut off at once can be stored after the sign-off, and list this worker again.
    const timeout = new AbortController();
    using _grace = addAbortListener(ended, () => void setTimeout(() => timeout.abort(), LAST_RENEWAL_MS).unref());
    await this.server.register(await this.#describe(), timeout.signal).catch((error: unknown) => {
      if (!ended.aborted) this.logger.warn({ err: error }, 'Could not renew the registration');
    });
  }

  async #prune(): Promise<void> {
    const { preparer, settings } = this;
    await preparer
      .pruneProviders(new Date(Date.now() - settings.providerRetentionDays * DAY_MS))
      .catch((error: unknown) => this.logger.warn({ err: error }, 'Could not prune the provider store'));
  }

  async #cleanUp(ended?: AbortSignal): Promise<void> {
    const report = (error: unknown): void =>
      this.logger.error({ err: error }, 'Could not clear what earlier jobs left');
    await this.workDirectory.sweep().catch(report);
    await this.spool.deliver(ended).catch(report);
  }
}
