import { Injectable } from '@nestjs/common';
import { sealedColumn, Sealer, type Statements, type Transaction } from '../../../platform/index.js';
import type { CheckedState } from '../../deployments/index.js';
import { type HeldJob, leaseLost, stillHeld } from './held-job.js';

/** A plan with changes leaves a `plan`. One without may leave the `state` that it refreshed. Either may leave `json`. */
type Kind = 'plan' | 'state' | 'json';

type RefreshedState = Pick<CheckedState, 'text' | 'scrubbed'>;

interface Stored {
  jobId: string;
  kind: Kind;
  content: Uint8Array | null;
}

const PLAN = sealedColumn('JobArtifact', 'content').bytes();
const STATE = sealedColumn('JobArtifact', 'content').json<RefreshedState>();
const PLAN_JSON = sealedColumn('JobArtifact', 'content').text();

/** What plan jobs leave for later. All but a plan's JSON is deleted when their run ends. */
@Injectable()
export class JobArtifacts {
  constructor(private readonly sealer: Sealer) {}

  writePlan(tx: Statements, job: HeldJob, bundle: Uint8Array): Promise<void> {
    return write(tx, job, 'plan', this.sealer.seal(PLAN, { jobId: job.id, kind: 'plan' }, bundle));
  }

  writeState(tx: Statements, job: HeldJob, { text, scrubbed }: RefreshedState): Promise<void> {
    return write(tx, job, 'state', this.sealer.seal(STATE, { jobId: job.id, kind: 'state' }, { text, scrubbed }));
  }

  writePlanJson(tx: Statements, job: HeldJob, json: string): Promise<void> {
    return write(tx, job, 'json', this.sealer.seal(PLAN_JSON, { jobId: job.id, kind: 'json' }, json));
  }

  async readPlanJson(tx: Statements, jobId: string): Promise<string | undefined> {
    return this.sealer.open(PLAN_JSON, await read(tx, jobId, 'json'));
  }

  async readPlan(tx: Statements, jobId: string): Promise<Buffer | undefined> {
    return this.sealer.open(PLAN, await read(tx, jobId, 'plan'));
  }

  async readState(tx: Statements, jobId: string): Promise<RefreshedState | undefined> {
    return this.sealer.open(STATE, await read(tx, jobId, 'state'));
  }

  async jobsWithState(tx: Transaction, runId: string): Promise<Set<string>> {
    const rows = await tx.jobArtifact.findMany({ where: { kind: 'state', job: { runId } }, select: { jobId: true } });
    return new Set(rows.map(({ jobId }) => jobId));
  }
}

async function read(tx: Statements, jobId: string, kind: Kind): Promise<Stored> {
  const [row] = await tx.$queryRaw<Pick<Stored, 'content'>[]>`
    SELECT content FROM "JobArtifact" WHERE "jobId" = ${jobId} AND kind = ${kind}`;
  return { jobId, kind, content: row?.content ?? null };
}

/** Under the job's lock, or a slow upload could replace the plan of a later attempt after that was reviewed. */
async function write(tx: Statements, job: HeldJob, kind: Kind, content: Uint8Array): Promise<void> {
  const written = await tx.$executeRaw`
    INSERT INTO "JobArtifact" ("jobId", kind, content)
    SELECT id, ${kind}, ${content} FROM "Job" WHERE ${stillHeld(job)} FOR SHARE
    ON CONFLICT ("jobId", kind) DO UPDATE SET content = excluded.content`;
  if (written === 0) throw leaseLost(job);
}
