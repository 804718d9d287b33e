import type { Logger } from 'pino';
import type { WorkerApi } from '../server/worker-api.js';
import { ClaimedJob, type Workshop } from './claimed-job.js';

const ROOM_WAIT_MS = 30_000;

export class JobRunner {
  private readonly running = new Set<ClaimedJob>();
  private readonly shutdown = new AbortController();

  constructor(
    private readonly workshop: Workshop,
    private readonly server: WorkerApi,
    private readonly logger: Logger,
  ) {}

  /** Never rejects: the server notices a job that goes silent. */
  async run(jobId: string, makeWay: () => void): Promise<void> {
    let logger = this.logger.child({ jobId });
    try {
      await this.waitForRoom(logger);
      // A state that is waiting here may be the one that this job should start from.
      await this.workshop.outbox.deliver();
      const claim = await this.server.claim(jobId);
      if (!claim) return logger.debug('The job is not claimable');
      logger = logger.child({ runId: claim.assignment.runId, kind: claim.assignment.task.kind });
      await this.track(new ClaimedJob(this.workshop, claim.assignment, claim.api, logger, makeWay));
    } catch (error) {
      logger.error({ err: error }, 'Could not claim the job or report its result');
    }
  }

  interruptAll(): void {
    this.shutdown.abort();
    for (const job of this.running) job.control.interrupt('shutdown');
  }

  /** Servers offer an unclaimed job again, so a worker with room may take it. If none does, it fails here and says why. */
  private async waitForRoom(logger: Logger): Promise<void> {
    const { disk } = this.workshop;
    const { free, neededForJob: needed } = disk;
    if (free >= needed) return;
    logger.warn({ free, needed }, 'Waiting for disk space before claiming a job');
    await disk.waitFor(needed, ROOM_WAIT_MS, this.shutdown.signal);
  }

  private async track(job: ClaimedJob): Promise<void> {
    this.running.add(job);
    if (this.shutdown.signal.aborted) job.control.interrupt('shutdown');
    await job.run().finally(() => this.running.delete(job));
  }
}
