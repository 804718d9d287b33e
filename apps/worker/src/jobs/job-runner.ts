import { Inject, Injectable } from '@nestjs/common';
import type { Logger } from 'pino';
import { Disk } from '../disk/disk.js';
import { StateSpool } from '../recovery/state-spool.js';
import { WorkerApi } from '../server/worker-api.js';
import type { WorkerSettings } from '../settings.js';
import { LOGGER, SETTINGS } from '../tokens.js';
import { ClaimedJob } from './claimed-job.js';
import { JobExecutor } from './job-executor.js';

const DISK_WAIT_MS = 30_000;

/** Claims the jobs that the queue offers, and tracks them until they end. */
@Injectable()
export class JobRunner {
  readonly #running = new Set<ClaimedJob>();
  readonly #shutdown = new AbortController();

  constructor(
    @Inject(SETTINGS) private readonly settings: WorkerSettings,
    @Inject(LOGGER) private readonly logger: Logger,
    private readonly server: WorkerApi,
    private readonly spool: StateSpool,
    private readonly disk: Disk,
    private readonly executor: JobExecutor,
  ) {}

  /** Never rejects: the server notices a job that goes silent. */
  async run(jobId: string, releaseSlot: () => void): Promise<void> {
    let logger = this.logger.child({ jobId });
    try {
      await this.#waitForDiskSpace(logger);
      // A state that is waiting here may be the one that this job should start from.
      await this.spool.deliver();
      const claim = await this.server.claim(jobId);
      if (!claim) return logger.debug('The job is not claimable');
      logger = logger.child({ runId: claim.assignment.runId, kind: claim.assignment.task.kind });
      await this.#track(
        new ClaimedJob(claim.assignment, claim.api, logger, releaseSlot, this.settings.interruptGraceSeconds),
      );
    } catch (error) {
      logger.error({ err: error }, 'Could not claim the job or report its result');
    }
  }

  interruptAll(): void {
    this.#shutdown.abort();
    for (const job of this.#running) job.control.interrupt('shutdown');
  }

  /**
   * Servers offer an unclaimed job again, so a worker with space may take it. If none does, it fails here and says why.
   */
  async #waitForDiskSpace(logger: Logger): Promise<void> {
    const { free, neededForJob: needed } = this.disk;
    if (free >= needed) return;
    logger.warn({ free, needed }, 'Waiting for disk space before claiming a job');
    await this.disk.waitFor(needed, DISK_WAIT_MS, this.#shutdown.signal);
  }

  async #track(job: ClaimedJob): Promise<void> {
    this.#running.add(job);
    if (this.#shutdown.signal.aborted) job.control.interrupt('shutdown');
    await this.executor.run(job).finally(() => this.#running.delete(job));
  }
}
