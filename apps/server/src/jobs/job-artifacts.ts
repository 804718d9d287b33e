import { Injectable } from '@nestjs/common';
import type { Transaction } from '../database/database.js';
import { Sealer } from '../encryption/sealer.js';

/** A plan with changes leaves a `plan`. One without may leave the `state` that it refreshed. */
type Kind = 'plan' | 'state';

@Injectable()
export class JobArtifacts {
  constructor(private readonly sealer: Sealer) {}

  async write(tx: Transaction, jobId: string, kind: Kind, bytes: Uint8Array): Promise<void> {
    const content = this.sealer.seal(placeOf(jobId, kind), bytes);
    await tx.jobArtifact.upsert({
      where: { jobId_kind: { jobId, kind } },
      create: { jobId, kind, content },
      update: { content },
      select: { kind: true },
    });
  }

  async read(tx: Transaction, jobId: string, kind: Kind): Promise<Buffer | undefined> {
    const row = await tx.jobArtifact.findUnique({ where: { jobId_kind: { jobId, kind } } });
    return row ? this.sealer.open(placeOf(jobId, kind), row.content) : undefined;
  }

  async jobsWith(tx: Transaction, runId: string, kind: Kind): Promise<Set<string>> {
    const rows = await tx.jobArtifact.findMany({ where: { kind, job: { runId } }, select: { jobId: true } });
    return new Set(rows.map(({ jobId }) => jobId));
  }
}

function placeOf(jobId: string, kind: Kind): string {
  return `JobArtifact.content:${jobId}/${kind}`;
}
