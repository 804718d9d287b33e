import { Injectable } from '@nestjs/common';
import { type Claim, type JobKind, ProblemError, type Registration } from '#contracts';
import { poolOfQueue, queueName } from '#queue';
import { decideJob } from '#runs';
import { Database, hashToken, Logger, matchesHash, Metrics, now, Prisma, Settings } from '../../../platform/index.js';
import { operationOf, operationsOf, type WorkerScope } from '../../access/index.js';
import { Restores } from '../runs/restores.js';
import { findJob, HELD_JOB, type HeldJob, leaseLost } from '../store/held-job.js';

/** Who holds which job. A job's status is the fence: once it is not `running`, its holder can change nothing. */
@Injectable()
export class JobLeases {
  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    private readonly restores: Restores,
    private readonly metrics: Metrics,
    private readonly logger: Logger,
  ) {}

  async claim(id: string, claim: Claim, scope: WorkerScope): Promise<HeldJob> {
    const { workerId, credential } = claim;
    const kind = await this.#refuseIfUnfit(id, claim, scope);
    if (kind === 'apply') await this.restores.check();
    const status = decideJob({ kind, status: 'queued' }, { type: 'claim' });
    const credentialHash = hashToken(credential);
    const startedAt = now();
    const [started] = await this.db.$queryRaw<HeldJob[]>`
      UPDATE "Job" j SET status = ${status}::"JobStatus", attempt = attempt + 1, "workerId" = ${workerId},
        "credentialHash" = ${credentialHash}, "startedAt" = ${startedAt}, "leaseEndsAt" = ${this.#leaseEnd()}
      FROM "Run" r WHERE r.id = j."runId" AND j.id = ${id} AND j.status = 'queued' RETURNING ${HELD_JOB}`;
    // A worker repeats a claim whose answer it did not get.
    const job = started ?? (await findJob(this.db, id));
    if (job?.status !== 'running' || job.credentialHash !== credentialHash) {
      throw new ProblemError('job_not_claimable', `Job ${id} is not waiting for a worker.`);
    }
    if (started) {
      this.metrics.jobStarted({
        pool: poolOfQueue(job.queue),
        waitSeconds: (startedAt.getTime() - job.createdAt.getTime()) / 1000,
      });
      this.logger.debug({ runId: job.runId, jobId: id, workerId }, 'A job started');
    }
    return job;
  }

  async renew(job: HeldJob): Promise<void> {
    const renewed = await this.db.$executeRaw`
      UPDATE "Job" SET "leaseEndsAt" = ${this.#leaseEnd()} WHERE id = ${job.id} AND attempt = ${job.attempt} AND status = 'running'`;
    if (renewed === 0) throw leaseLost(job);
  }

  /** Recorded under the lease, so a job that ends without this record has changed nothing and never will. */
  async admitEngine(job: HeldJob): Promise<void> {
    const admitted = await this.db.$executeRaw`
      UPDATE "Job" SET "engineStartedAt" = clock_timestamp(), "leaseEndsAt" = ${this.#leaseEnd()}
      WHERE id = ${job.id} AND attempt = ${job.attempt} AND status = 'running'`;
    if (admitted === 0) throw leaseLost(job);
  }

  /** The job that this credential last held, whether or not its lease has ended. */
  async held(id: string, credential: string): Promise<HeldJob> {
    const job = await findJob(this.db, id);
    if (job?.credentialHash && matchesHash(credential, job.credentialHash)) return job;
    throw new ProblemError('unauthenticated', 'This is not the credential of that job.');
  }

  async running(id: string, credential: string): Promise<HeldJob> {
    const job = await this.held(id, credential);
    if (job.status !== 'running') throw leaseLost(job);
    return job;
  }

  /** The job's row decides, so it does not matter who put its id on which queue. Gives the job's kind. */
  async #refuseIfUnfit(id: string, { workerId, sandboxed }: Claim, scope: WorkerScope): Promise<JobKind> {
    const [found] = await this.db.$queryRaw<(Registration & { kind: JobKind; queue: string; speculative: boolean })[]>`
      SELECT j.kind, j.queue, r.speculative, w.pool, w.engines
      FROM "Job" j JOIN "Run" r ON r.id = j."runId" JOIN "Worker" w ON w.id = ${workerId}
      WHERE j.id = ${id}`;
    if (!found) throw new ProblemError('job_not_claimable', `There is no job ${id}, or no worker ${workerId}.`);
    const { kind, queue, speculative, pool, engines } = found;
    const isAllowed = pool === (scope.pool ?? pool) && operationsOf(scope, { sandboxed }).includes(operationOf(found));
    if (isAllowed && engines.some((engine) => queueName({ pool, engine, speculative }) === queue)) return kind;
    this.logger.warn(
      { jobId: id, kind, queue, workerId, workerToken: scope.name },
      'Refused the claim of an unfit worker',
    );
    throw new ProblemError(
      'job_not_claimable',
      `Job ${id} is not for this worker, or not for the token "${scope.name}".`,
    );
  }

  #leaseEnd(): Prisma.Sql {
    return Prisma.sql`clock_timestamp() + ${this.settings.leaseSeconds}::int * interval '1 second'`;
  }
}
