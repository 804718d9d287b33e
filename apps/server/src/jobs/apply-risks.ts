import { Injectable } from '@nestjs/common';
import type { Diagnostic, PlanView } from '#contracts';
import { jobKey } from '#planner';
import { now } from '../database/clock.js';
import { Database, type Transaction } from '../database/database.js';
import { type HoldCause, Holds } from '../holds/holds.js';
import { unfinishedRuns } from '../runs/run-lifecycle.js';
import { Scheduler } from '../runs/scheduler.js';
import { lockDeployment } from '../state/deployment-lock.js';
import { readStateFile, type StateFile } from '../state/state-file.js';
import { StateStore } from '../state/state-store.js';
import { assessRisk, hasWorkLeft, type Risk } from './at-risk.js';
import { findJob, type HeldJob } from './job-leases.js';
import { JobProgress } from './job-progress.js';
import { JobStore } from './job-store.js';

/** What has come from an apply's worker after the job ended, or from its successor. */
export type LateNews = { kind: 'state' } | { kind: 'engine ended' } | { kind: 'result'; diagnostics: Diagnostic[] };

/** Works out what an apply that did not succeed has left, and keeps its deployment's hold in step with that. */
@Injectable()
export class ApplyRisks {
  constructor(
    private readonly db: Database,
    private readonly jobs: JobStore,
    private readonly progress: JobProgress,
    private readonly states: StateStore,
    private readonly holds: Holds,
    private readonly scheduler: Scheduler,
  ) {}

  /** Under the deployment's row lock. `reported` has the diagnostics of the job's result, if there was one. */
  async assess(
    tx: Transaction,
    { id }: HeldJob,
    reported?: readonly Diagnostic[],
  ): Promise<Risk & { hold: HoldCause }> {
    const job = await findJob(tx, id);
    if (!job?.component) throw new Error(`Job ${id} is no apply`);
    const { component, baseVersionId, engineStartedAt, engineEndedAt } = job;
    const read = async (versionId: string | null): Promise<StateFile | undefined> =>
      versionId ? readStateFile(await this.states.read(tx, versionId)) : undefined;
    const version = await this.states.newestOfJob(tx, job);
    const plan = engineStartedAt ? await this.#planOf(tx, job) : undefined;
    const journal = await this.progress.journal(tx, id);
    const risk = assessRisk({
      component,
      planned: plan?.resources ?? [],
      journal,
      journalIsWhole: reported !== undefined,
      diagnostics: reported,
      before: await read(baseVersionId),
      after: await read(version?.id ?? baseVersionId),
    });
    const mayBeRunning = plan !== undefined && hasWorkLeft(plan, journal) && !reported && !engineEndedAt;
    return { ...risk, hold: { atRisk: risk.creations, mayBeRunning } };
  }

  async reassess(job: HeldJob, news: LateNews): Promise<void> {
    const { id, deploymentId, component } = job;
    if (job.kind !== 'apply' || !component) return;
    await this.db.$transaction(async (tx) => {
      await lockDeployment(tx, deploymentId);
      if (news.kind !== 'state') await tx.job.updateMany({ where: { id }, data: { engineEndedAt: now() } });
      if (news.kind === 'result') await tx.job.updateMany({ where: { id }, data: { leaseEndsAt: null } });
      const known = await this.holds.causeOf(tx, id);
      if (!known) return;

      const reported = news.kind === 'result' ? news.diagnostics : await this.#reportedEarlier(tx, job, component);
      const { hold } = await this.assess(tx, job, reported);
      // A late result is not stored, so what it has cleared must not come back.
      const wasAtRisk = new Set(known.atRisk.map(({ address }) => address));
      await this.holds.revise(tx, id, { ...hold, atRisk: hold.atRisk.filter(({ address }) => wasAtRisk.has(address)) });
    });
    for (const runId of await unfinishedRuns(this.db, deploymentId)) this.scheduler.wake(runId);
  }

  /** Interrupting an apply that has made all its changes would stop nothing, and lose its outputs. */
  async isFinishing(job: HeldJob): Promise<boolean> {
    const plan = job.engineStartedAt ? await this.#planOf(this.db, job) : undefined;
    return plan !== undefined && !hasWorkLeft(plan, await this.progress.journal(this.db, job.id));
  }

  async #planOf(tx: Transaction, job: HeldJob): Promise<PlanView | undefined> {
    const { result } = await this.jobs.byKey(tx, job, jobKey('plan', job.component ?? ''));
    return result?.outcome === 'planned' ? result.view : undefined;
  }

  async #reportedEarlier(tx: Transaction, job: HeldJob, component: string): Promise<Diagnostic[] | undefined> {
    if (job.leaseEndsAt !== null) return undefined;
    return (await this.jobs.byKey(tx, job, jobKey('apply', component))).result?.diagnostics;
  }
}
