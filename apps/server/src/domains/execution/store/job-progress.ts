import { Injectable } from '@nestjs/common';
import { type JournalEntry, type Progress, ResourceEvent } from '#contracts';
import { Database, sealedColumn, Sealer, type Statements, type Transaction } from '../../../platform/index.js';
import { TokenGuard } from '../../identity/index.js';
import type { HeldJob } from './held-job.js';
import { RunEvents } from './run-events.js';

type Piece = Omit<Progress, 'sequence'>;

const CONTENT = sealedColumn('JobProgress', 'content').json<Piece>();

/** A job's log, and its journal of resources started and finished. */
@Injectable()
export class JobProgress {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly guard: TokenGuard,
    private readonly events: RunEvents,
  ) {}

  async append(job: HeldJob, { sequence, log, resources, debugLog }: Progress): Promise<void> {
    const key = { jobId: job.id, attempt: job.attempt, sequence };
    const piece = this.guard.scrubJson<Piece>({ log, resources, debugLog });
    const insert = (tx: Statements): Promise<number> => tx.$executeRaw`
      INSERT INTO "JobProgress" ("jobId", attempt, sequence, content)
      VALUES (${job.id}, ${job.attempt}, ${sequence}, ${this.sealer.seal(CONTENT, key, piece)}) ON CONFLICT DO NOTHING`;

    const { component } = job;
    if (resources.length === 0 || !component || job.status !== 'running') {
      await insert(this.db.direct);
      return;
    }
    const events = piece.resources.map((event) => ({
      ...ResourceEvent.parse(event),
      type: 'resource' as const,
      component,
    }));
    await this.db.direct.transaction(async (tx) => {
      if ((await insert(tx)) > 0) await this.events.store(tx, job.runId, events);
    });
  }

  async log(jobId: string): Promise<string> {
    return (await this.#pieces(this.db, jobId)).map(({ log }) => log).join('');
  }

  async debugLog(jobId: string): Promise<string> {
    return (await this.#pieces(this.db, jobId)).map(({ debugLog = '' }) => debugLog).join('');
  }

  async journal(tx: Transaction, jobId: string): Promise<JournalEntry[]> {
    return (await this.#pieces(tx, jobId)).flatMap(({ resources }) => resources);
  }

  async #pieces(tx: Transaction, jobId: string): Promise<Piece[]> {
    const rows = await tx.jobProgress.findMany({
      where: { jobId },
      orderBy: [{ attempt: 'asc' }, { sequence: 'asc' }],
    });
    return rows.map((row) => this.sealer.open(CONTENT, row));
  }
}
