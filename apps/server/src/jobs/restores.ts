import { Injectable } from '@nestjs/common';
import { type Diagnostic, isFinal } from '#contracts';
import { jobKey } from '#planner';
import { audit, SYSTEM } from '../audit/audit.js';
import { now } from '../database/clock.js';
import { Database } from '../database/database.js';
import { DatabaseLocation } from '../database/location.js';
import { Holds } from '../holds/holds.js';
import { Logger } from '../logger.js';
import type { OpenRun } from '../runs/open-run.js';
import { finish, UNFINISHED_RUN } from '../runs/run-lifecycle.js';
import { Scheduler } from '../runs/scheduler.js';
import { assessRisk } from './at-risk.js';
import { drainRun } from './cancel-jobs.js';
import { JobStore } from './job-store.js';

const ENDED = 'The database was restored or moved, and this run may have gone on since the copy was made.';

const NOTICE: Diagnostic = {
  severity: 'warning',
  summary: 'The database was restored or moved',
  detail:
    'This plan, or another, may have been applied since the copy was made, and the state would not show it. ' +
    'Check that what the plan creates does not exist before you approve it.',
};

/** Keeps a restored database from doing again what was done after its backup. */
@Injectable()
export class Restores {
  readonly #location: DatabaseLocation;
  #settling?: Promise<void>;

  constructor(
    private readonly db: Database,
    private readonly scheduler: Scheduler,
    private readonly jobs: JobStore,
    private readonly holds: Holds,
    private readonly logger: Logger,
  ) {
    this.#location = new DatabaseLocation(db);
  }

  /** Once this has returned, no apply from before a restore can be claimed. */
  async check(): Promise<void> {
    if (!(await this.#location.hasChanged())) return;
    await (this.#settling ??= this.#settle().finally(() => (this.#settling = undefined)));
  }

  async watch(): Promise<void> {
    await this.check();
    await this.#location.tick();
  }

  /** Safe to repeat: the new location is accepted last, so a server that dies here leaves the work to the next. */
  async #settle(): Promise<void> {
    const where = { ...UNFINISHED_RUN, operation: { not: 'plan' } };
    const runs = (await this.db.run.findMany({ where, select: { id: true }, orderBy: { id: 'desc' } })).map(
      ({ id }) => id,
    );
    await this.db.deployment.updateMany({ data: { restored: true } });
    // The newest first, since the end of a run lets the next one start.
    for (const id of runs) await this.scheduler.withRun(id, (run) => this.#stop(run));
    await audit(this.db, { actor: SYSTEM, action: 'database.restored', details: { runs } });
    await this.#location.accept();
    this.logger.warn({ runs }, 'The database was restored or moved, so the applies that it had waiting do not go on');
  }

  async #stop(run: OpenRun): Promise<void> {
    const { tx, row, status } = run;
    if (isFinal(status)) return;
    if (status === 'awaiting_approval') return run.note('restore', [NOTICE]);
    if (status !== 'applying' && status !== 'approved') return finish(run, 'cancelled', ENDED);

    await drainRun(tx, row.id);
    await this.#holdUnstarted(run);
    if (status === 'approved') return finish(run, 'cancelled', ENDED);
    // After a failover its running applies are real, and are left to end. Otherwise their leases run out.
    await tx.job.updateMany({
      where: { runId: row.id, kind: 'apply', status: 'running', engineStartedAt: null },
      data: { engineStartedAt: now() },
    });
    run.explain(ENDED);
    run.runsToWake.add(row.id);
  }

  /** What was approved has probably been created. */
  async #holdUnstarted(run: OpenRun): Promise<void> {
    const { id: runId, deploymentId, round } = run.row;
    const jobs = await this.jobs.ofRound(run.tx, runId, round);
    for (const { spec, result } of jobs.values()) {
      if (spec.kind !== 'plan' || result?.outcome !== 'planned') continue;
      const { component } = spec;
      if (jobs.has(jobKey('apply', component))) continue;
      const { creations } = assessRisk({
        component,
        planned: result.view.resources,
        journal: [],
        journalIsWhole: false,
      });
      const cause = { atRisk: creations, mayBeRunning: false };
      await this.holds.place(run.tx, { deploymentId, runId, component, jobId: null }, cause);
    }
  }
}
