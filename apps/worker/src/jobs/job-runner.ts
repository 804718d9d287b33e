import type { Logger } from 'pino';
import type { WorkerApi } from '../server/worker-api.js';
import { ClaimedJob, type Workshop } from './claimed-job.js';

export class JobRunner {
  private readonly running = new Set<ClaimedJob>();
  private shuttingDown = false;

  constructor(
    private readonly workshop: Workshop,
    private readonly server: WorkerApi,
    private readonly logger: Logger,
  ) {}

  /** Never rejects: the server notices a job that goes silent. */
  async run(jobId: string, makeWay: () => void): Promise<void> {
    let logger = this.logger.child({ jobId });
    try {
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
    this.shuttingDown = true;
    for (const job of this.running) job.control.interrupt('shutdown');
  }

  private async track(job: ClaimedJob): Promise<void> {
    this.running.add(job);
    if (this.shuttingDown) job.control.interrupt('shutdown');
    await job.run().finally(() => this.running.delete(job));
  }
}
