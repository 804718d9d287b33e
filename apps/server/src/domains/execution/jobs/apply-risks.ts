import { Injectable } from '@nestjs/common';
import type { Diagnostic, PlanView } from '#contracts';
import { jobKey } from '#planner';
import { assessRisk, decideJob, type Fate, fatesOf, hasReported, hasWorkLeft, type Risk } from '#runs';
import type { State } from '#tfstate';
import { Database, now, type Transaction } from '../../../platform/index.js';
import { DeploymentStore, type HoldCause, Holds, StateStore } from '../../deployments/index.js';
import { RunWaker } from '../machine/run-waker.js';
import { findJob, type HeldJob } from '../store/held-job.js';
import { JobProgress } from '../store/job-progress.js';
import { JobStore } from '../store/job-store.js';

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
    private readonly deployments: DeploymentStore,
    private readonly waker: RunWaker,
  ) {}

  /** Under the deployment's row lock. `reported` has the diagnostics of the job's result, if there was one. */
  async assess(
    tx: Transaction,
    { id }: HeldJob,
    reported?: readonly Diagnostic[],
  ): Promise<Risk & { hold: HoldCause; fates: Fate[] }> {
    const job = await findJob(tx, id);
    if (!job?.component) throw new Error(`Job ${id} is no apply`);
    const { component, baseVersionId, engineStartedAt, engineEndedAt } = job;
    const read = async (versionId: string | null): Promise<State | undefined> =>
      versionId ? this.states.skim(tx, versionId) : undefined;
    const version = await this.states.newestOfJob(tx, job);
    const plan = engineStartedAt ? await this.#planOf(tx, job) : undefined;
    const journal = await this.progress.journal(tx, id);
    const apply = {
      component,
      planned: plan?.resources ?? [],
      journal,
      journalIsWhole: reported !== undefined,
      diagnostics: reported,
      before: await read(baseVersionId),
      after: await read(version?.id ?? baseVersionId),
    };
    const risk = assessRisk(apply);
    const mayBeRunning = plan !== undefined && hasWorkLeft(plan, journal) && !reported && !engineEndedAt;
    return { ...risk, fates: fatesOf(apply, risk.atRisk), hold: { atRisk: risk.creations, mayBeRunning } };
  }

  async reassess(job: HeldJob, news: LateNews): Promise<void> {
    const { id, deploymentId, component } = job;
    if (job.kind !== 'apply' || !component) return;
    await this.db.$transaction(async (tx) => {
      await this.deployments.lockRow(tx, deploymentId);
      if (news.kind !== 'state') await tx.job.updateMany({ where: { id }, data: { engineEndedAt: now() } });
      if (news.kind === 'result') await markReported(tx, job);
      const known = await this.holds.causeOf(tx, id);
      if (!known) return;

      const reported = news.kind === 'result' ? news.diagnostics : await this.#reportedEarlier(tx, job, component);
      const { hold } = await this.assess(tx, job, reported);
      // A late result is not stored, so what it has cleared must not come back.
      const wasAtRisk = new Set(known.atRisk.map(({ address }) => address));
      await this.holds.revise(tx, id, { ...hold, atRisk: hold.atRisk.filter(({ address }) => wasAtRisk.has(address)) });
    });
    await this.waker.wakeRunsOf(deploymentId);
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
    if (!hasReported(job.status)) return undefined;
    return (await this.jobs.byKey(tx, job, jobKey('apply', component))).result?.diagnostics;
  }
}

async function markReported(tx: Transaction, { id, kind }: HeldJob): Promise<void> {
  const status = decideJob({ kind, status: 'lost' }, { type: 'report', outcome: 'failed' });
  await tx.job.updateMany({ where: { id, status: 'lost' }, data: { status } });
}
