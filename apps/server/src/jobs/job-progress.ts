import { Injectable } from '@nestjs/common';
import { type JournalEntry, type Progress, ResourceEvent } from '#contracts';
import { Database, type Transaction } from '../database/database.js';
import { Sealer } from '../encryption/sealer.js';
import { TokenGuard } from '../identity/token-guard.js';
import { RunEvents } from '../runs/run-events.js';
import type { HeldJob } from './job-leases.js';

type Piece = Omit<Progress, 'sequence'>;

/** A job's log, and its journal of resources started and finished. */
@Injectable()
export class JobProgress {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly guard: TokenGuard,
    private readonly events: RunEvents,
  ) {}

  async append(job: HeldJob, { sequence, log, resources }: Progress): Promise<void> {
    const key = { jobId: job.id, attempt: job.attempt, sequence };
    const { text } = this.guard.scrub(JSON.stringify({ log, resources } satisfies Piece));
    const insert = (tx: Transaction): Promise<{ count: number }> =>
      tx.jobProgress.createMany({
        data: { ...key, content: this.sealer.seal(placeOf(key), Buffer.from(text)) },
        skipDuplicates: true,
      });

    const { component } = job;
    if (resources.length === 0 || !component || job.status !== 'running') {
      await insert(this.db);
      return;
    }
    const events = (JSON.parse(text) as Piece).resources.map((event) => ({
      ...ResourceEvent.parse(event),
      type: 'resource' as const,
      component,
    }));
    await this.db.$transaction(async (tx) => {
      if ((await insert(tx)).count > 0) await this.events.append(tx, job.runId, events);
    });
  }

  async log(jobId: string): Promise<string> {
    return (await this.#pieces(this.db, jobId)).map(({ log }) => log).join('');
  }

  async journal(tx: Transaction, jobId: string): Promise<JournalEntry[]> {
    return (await this.#pieces(tx, jobId)).flatMap(({ resources }) => resources);
  }

  async #pieces(tx: Transaction, jobId: string): Promise<Piece[]> {
    const rows = await tx.jobProgress.findMany({
      where: { jobId },
      orderBy: [{ attempt: 'asc' }, { sequence: 'asc' }],
    });
    return rows.map((row) => this.sealer.openJson<Piece>(placeOf(row), row.content));
  }
}

function placeOf({ jobId, attempt, sequence }: { jobId: string; attempt: number; sequence: number }): string {
  return `JobProgress.content:${jobId}/${attempt}/${sequence}`;
}
