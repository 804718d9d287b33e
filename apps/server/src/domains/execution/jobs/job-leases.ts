import { Injectable } from '@nestjs/common';
import { ProblemError } from '#contracts';
import { Database, matchesHash, Prisma, Settings } from '../../../platform/index.js';
import { findJob, type HeldJob, leaseEnd, leaseLost, stillHeld } from '../store/held-job.js';

/** Who holds which job. A job's status is the fence: once it is not `running`, its holder can change nothing. */
@Injectable()
export class JobLeases {
  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
  ) {}

  renew(job: HeldJob): Promise<void> {
    return this.#renew(job, Prisma.empty);
  }

  /** Recorded under the lease, so an apply that lacks this record can go to another worker. */
  admitPlan(job: HeldJob): Promise<void> {
    return this.#renew(job, Prisma.sql`, "planFetchedAt" = CASE kind WHEN 'apply' THEN clock_timestamp() END`);
  }

  /** Recorded under the lease, so a job that ends without this record has changed nothing and never will. */
  admitEngine(job: HeldJob): Promise<void> {
    return this.#renew(job, Prisma.sql`, "engineStartedAt" = clock_timestamp()`);
  }

  /** The job that this credential last held, whether or not its lease has ended. */
  async held(id: string, credential: string): Promise<HeldJob> {
    const job = await findJob(this.db.direct, id);
    if (job?.credentialHash && matchesHash(credential, job.credentialHash)) return job;
    throw new ProblemError('unauthenticated', 'This is not the credential of that job.');
  }

  async running(id: string, credential: string): Promise<HeldJob> {
    const job = await this.held(id, credential);
    if (job.status !== 'running') throw leaseLost(job);
    return job;
  }

  async #renew(job: HeldJob, alsoSet: Prisma.Sql): Promise<void> {
    const renewed = await this.db.direct.$executeRaw`
      UPDATE "Job" SET "leaseEndsAt" = ${leaseEnd(this.settings)} ${alsoSet} WHERE ${stillHeld(job)}`;
    if (renewed === 0) throw leaseLost(job);
  }
}
