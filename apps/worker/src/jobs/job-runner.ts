import { Inject, Injectable } from '@nestjs/common';
import type { Logger } from 'pino';
import type { Slot } from '../admission/capacity.js';
import type { Granted } from '../server/worker-api.js';
import type { WorkerSettings } from '../settings.js';
import { LOGGER, SETTINGS } from '../tokens.js';
import { ClaimedJob } from './claimed-job.js';
import { JobExecutor } from './job-executor.js';

/** Tracks the claimed jobs until they end. */
@Injectable()
export class JobRunner {
  readonly #running = new Map<ClaimedJob, Promise<void>>();
  #isShuttingDown = false;

  constructor(
    @Inject(SETTINGS) private readonly settings: WorkerSettings,
    @Inject(LOGGER) private readonly logger: Logger,
    private readonly executor: JobExecutor,
  ) {}

  start({ assignment, api }: Granted, slot: Slot): void {
    const { jobId, runId, task } = assignment;
    const logger = this.logger.child({ jobId, runId, kind: task.kind });
    const job = new ClaimedJob(assignment, api, logger, slot, this.settings.interruptGraceSeconds);
    if (this.#isShuttingDown) job.control.interrupt('shutdown');
    this.#running.set(job, this.#run(job));
  }

  interruptAll(): void {
    this.#isShuttingDown = true;
    for (const job of this.#running.keys()) job.control.interrupt('shutdown');
  }

  async allEnded(): Promise<void> {
    await Promise.all(this.#running.values());
  }

  /** Never rejects: the server notices a job that goes silent. */
  async #run(job: ClaimedJob): Promise<void> {
    await this.executor
      .run(job)
      .catch((err: unknown) => job.logger.error({ err }, "Could not report the job's result"));
    this.#running.delete(job);
    job.slot.release();
  }
}
