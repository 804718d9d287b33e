import { Injectable } from '@nestjs/common';
import { ProblemError } from '#contracts';
import { poolOfQueue } from '#queue';
import { decideJob } from '#runs';
import {
  Database,
  hashToken,
  lockName,
  Logger,
  Metrics,
  now,
  Settings,
  type Statements,
} from '../../../platform/index.js';
import { Restores } from '../runs/restores.js';
import { HELD_JOB, type HeldJob, leaseEnd, RUN_OF_JOB } from '../store/held-job.js';
import { type NextJob, nextJob } from './next-job.js';

export interface Claimant {
  readonly workerId: string;
  readonly credential: string;
  /** Those that its token, pool, engines and sandbox admit it to. */
  readonly queues: readonly string[];
}

/** Starts jobs. Their rows decide, so it does not matter what was put on which queue. */
@Injectable()
export class Claims {
  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    private readonly restores: Restores,
    private readonly metrics: Metrics,
    private readonly logger: Logger,
  ) {}

  /** Undefined if no job may start. A unique violation if the credential has claimed one already. */
  async startNext(claimant: Claimant): Promise<HeldJob | undefined> {
    for (;;) {
      const next = await nextJob(this.db.direct, claimant.queues);
      if (!next) return undefined;
      if (next.kind === 'apply') await this.restores.check();
      const job = await this.#startWithinLimit(next, claimant);
      // Another server was quicker.
      if (!job) continue;
      const waitSeconds = (now().getTime() - job.createdAt.getTime()) / 1000;
      this.metrics.jobStarted({ pool: poolOfQueue(job.queue), waitSeconds });
      this.logger.debug({ runId: job.runId, jobId: job.id, workerId: job.workerId }, 'A job started');
      return job;
    }
  }

  /** The job that an earlier call with this credential claimed. */
  async startedWith({ credential, queues }: Claimant): Promise<HeldJob | undefined> {
    const [job] = await this.db.$queryRaw<HeldJob[]>`
      SELECT ${HELD_JOB} FROM "Job" j, ${RUN_OF_JOB} AND j."credentialHash" = ${hashToken(credential)}`;
    if (!job || (job.status === 'running' && queues.includes(job.queue))) return job;
    throw new ProblemError(
      'job_not_claimable',
      'The job that this credential claimed has ended, or is not for this worker.',
    );
  }

  #startWithinLimit(next: NextJob, claimant: Claimant): Promise<HeldJob | undefined> {
    const { deploymentId, concurrency } = next;
    if (concurrency === null) return this.#start(this.db.direct, next, claimant);
    return this.db.$transaction(async (tx) => {
      // Not the deployment's row, which a pass may hold for long.
      await lockName(tx, `claims of ${deploymentId}`);
      const running = await tx.job.count({ where: { status: 'running', run: { deploymentId } } });
      return running < concurrency ? this.#start(tx, next, claimant) : undefined;
    });
  }

  async #start(tx: Statements, { id, kind }: NextJob, claimant: Claimant): Promise<HeldJob | undefined> {
    const { workerId, credential, queues } = claimant;
    const status = decideJob({ kind, status: 'queued' }, { type: 'claim' });
    const [job] = await tx.$queryRaw<HeldJob[]>`
      UPDATE "Job" j SET status = ${status}::"JobStatus", attempt = attempt + 1, "workerId" = ${workerId},
        "credentialHash" = ${hashToken(credential)}, "startedAt" = ${now()}, "leaseEndsAt" = ${leaseEnd(this.settings)}
      FROM ${RUN_OF_JOB} AND j.id = ${id} AND j.status = 'queued' AND j.queue = ANY(${queues}::text[])
      RETURNING ${HELD_JOB}`;
    return job;
  }
}
