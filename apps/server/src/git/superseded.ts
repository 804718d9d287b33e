import { Injectable } from '@nestjs/common';
import { audit, SYSTEM } from '../audit/audit.js';
import { Database } from '../database/database.js';
import type { OpenRun } from '../runs/open-run.js';
import { finish, UNFINISHED_RUN } from '../runs/run-lifecycle.js';
import { Scheduler } from '../runs/scheduler.js';
import type { LineKey } from './lines.js';

/** Ends the runs of commits that a newer one has replaced, so that nobody approves an old commit last. */
@Injectable()
export class Superseded {
  constructor(
    private readonly db: Database,
    private readonly scheduler: Scheduler,
  ) {}

  async cancelRuns(key: LineKey): Promise<void> {
    const commits = await this.db.gitCommit.findMany({ where: { ...key, settled: false, superseded: { not: null } } });
    for (const { runIds, superseded } of commits) {
      const where = { id: { in: runIds }, ...UNFINISHED_RUN };
      for (const { id } of await this.db.run.findMany({ where, select: { id: true } }))
        await this.scheduler.withRun(id, (run) => cancelUnlessApplying(run, superseded));
    }
  }
}

/** A run that has begun to apply goes on, until it ends or a later round needs approval. */
async function cancelUnlessApplying(run: OpenRun, comment: string | null): Promise<void> {
  const { tx, row, status } = run;
  if (status !== 'awaiting_approval' && !(['queued', 'planning', 'approved'].includes(status) && row.round <= 1))
    return;
  const details = { run: row.id, deployment: row.deployment.name, comment };
  await audit(tx, { actor: SYSTEM, action: 'run.cancelled', stack: row.stack.name, details });
  await finish(run, 'cancelled', comment);
}
