import { Injectable } from '@nestjs/common';
import { sealedColumn, Sealer, type Transaction } from '../../../platform/index.js';
import type { CheckedState } from '../../deployments/index.js';

/** A plan with changes leaves a `plan`. One without may leave the `state` that it refreshed. Either may leave `json`. */
type Kind = 'plan' | 'state' | 'json';

type RefreshedState = Pick<CheckedState, 'text' | 'scrubbed'>;

const PLAN = sealedColumn('JobArtifact', 'content').bytes();
const STATE = sealedColumn('JobArtifact', 'content').json<RefreshedState>();
const PLAN_JSON = sealedColumn('JobArtifact', 'content').text();

/** What plan jobs leave for later. All but a plan's JSON is deleted when their run ends. */
@Injectable()
export class JobArtifacts {
  constructor(private readonly sealer: Sealer) {}

  writePlan(tx: Transaction, jobId: string, bundle: Uint8Array): Promise<void> {
    return write(tx, jobId, 'plan', this.sealer.seal(PLAN, { jobId, kind: 'plan' }, bundle));
  }

  writeState(tx: Transaction, jobId: string, { text, scrubbed }: RefreshedState): Promise<void> {
    return write(tx, jobId, 'state', this.sealer.seal(STATE, { jobId, kind: 'state' }, { text, scrubbed }));
  }

  writePlanJson(tx: Transaction, jobId: string, json: string): Promise<void> {
    return write(tx, jobId, 'json', this.sealer.seal(PLAN_JSON, { jobId, kind: 'json' }, json));
  }

  async readPlanJson(tx: Transaction, jobId: string): Promise<string | undefined> {
    const row = await tx.jobArtifact.findUnique({ where: { jobId_kind: { jobId, kind: 'json' } } });
    return row ? this.sealer.open(PLAN_JSON, row) : undefined;
  }

  async readPlan(tx: Transaction, jobId: string): Promise<Buffer | undefined> {
    const row = await tx.jobArtifact.findUnique({ where: { jobId_kind: { jobId, kind: 'plan' } } });
    return row ? this.sealer.open(PLAN, row) : undefined;
  }

  async readState(tx: Transaction, jobId: string): Promise<RefreshedState | undefined> {
    const row = await tx.jobArtifact.findUnique({ where: { jobId_kind: { jobId, kind: 'state' } } });
    return row ? this.sealer.open(STATE, row) : undefined;
  }

  async jobsWithState(tx: Transaction, runId: string): Promise<Set<string>> {
    const rows = await tx.jobArtifact.findMany({ where: { kind: 'state', job: { runId } }, select: { jobId: true } });
    return new Set(rows.map(({ jobId }) => jobId));
  }
}

async function write(tx: Transaction, jobId: string, kind: Kind, content: Buffer<ArrayBuffer>): Promise<void> {
  await tx.jobArtifact.upsert({
    where: { jobId_kind: { jobId, kind } },
    create: { jobId, kind, content },
    update: { content },
    select: { kind: true },
  });
}
