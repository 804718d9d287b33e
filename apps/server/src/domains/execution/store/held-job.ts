import { ProblemError } from '#contracts';
import { hasReported } from '#runs';
import { type JobRow, Prisma, type RunRow, type Settings, type Statements } from '../../../platform/index.js';

/** A job's row without its sealed parts, and with those of its run that every call needs. */
export interface HeldJob extends Omit<JobRow, 'spec' | 'result' | 'identities' | 'interrupted'> {
  readonly deploymentId: string;
  readonly configurationId: string;
  readonly engineName: string;
  readonly engineVersion: string;
  readonly stop: RunRow['stop'];
  readonly hasPolicy: boolean;
  readonly planJson: boolean;
  readonly debug: boolean;
  /** Its deployment's limit. */
  readonly concurrency: number | null;
}

export const HELD_JOB = Prisma.sql`
  j.id, j."runId", j.round, j.key, j.kind, j.component, j.status, j.queue, j.priority, j.attempt, j."workerId",
  j."credentialHash", j."leaseEndsAt", j."baseVersionId", j."createdAt", j."startedAt", j."finishedAt",
  j."planFetchedAt", j."engineStartedAt", j."engineEndedAt",
  r."deploymentId", coalesce(j."configurationId", r."configurationId") AS "configurationId",
  r."engineName", r."engineVersion", r.stop, r."hasPolicy", r."planJson", r.debug, d.concurrency`;

/** What `HELD_JOB` reads besides the job. */
export const RUN_OF_JOB = Prisma.sql`"Run" r JOIN "Deployment" d ON d.id = r."deploymentId" WHERE r.id = j."runId"`;

export async function findJob(tx: Statements, id: string): Promise<HeldJob | undefined> {
  const [job] = await tx.$queryRaw<HeldJob[]>`
    SELECT ${HELD_JOB} FROM "Job" j, ${RUN_OF_JOB} AND j.id = ${id}`;
  return job;
}

/** For late state and logs. A job that has reported its result has nothing left to deliver. */
export function unreported(job: HeldJob): HeldJob {
  if (hasReported(job.status)) throw leaseLost(job);
  return job;
}

export function leaseLost({ id }: HeldJob): ProblemError {
  return new ProblemError('lease_lost', `The lease on job ${id} has ended.`);
}

export function leaseEnd({ leaseSeconds }: Settings): Prisma.Sql {
  return Prisma.sql`clock_timestamp() + ${leaseSeconds}::int * interval '1 second'`;
}

export function timeLimitOf({ kind }: HeldJob, settings: Settings): number {
  return kind === 'apply' ? settings.applyTimeLimitSeconds : settings.planTimeLimitSeconds;
}

/** The condition, on the job's row, that this attempt still holds it. */
export function stillHeld({ id, attempt }: HeldJob): Prisma.Sql {
  return Prisma.sql`id = ${id} AND attempt = ${attempt} AND status = 'running'`;
}
