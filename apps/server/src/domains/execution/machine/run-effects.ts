import { Injectable } from '@nestjs/common';
import { jobKey } from '#planner';
import { assessRisk, type Effect, secondsAtWork } from '#runs';
import { audit, now, SYSTEM } from '../../../platform/index.js';
import { DeploymentStore, Holds } from '../../deployments/index.js';
import { JobStore } from '../store/job-store.js';
import { MovedStates } from '../store/moved-states.js';
import { Rounds } from '../store/rounds.js';
import { RunStore } from '../store/run-store.js';
import type { OpenRun } from './open-run.js';

/** Carries out what the run machine decides. */
@Injectable()
export class RunEffects {
  constructor(
    private readonly runs: RunStore,
    private readonly rounds: Rounds,
    private readonly jobs: JobStore,
    private readonly deployments: DeploymentStore,
    private readonly holds: Holds,
    private readonly movedStates: MovedStates,
  ) {}

  async perform(run: OpenRun, effect: Effect): Promise<void> {
    const { tx, row } = run;
    switch (effect.type) {
      case 'takeDeployment':
        return this.#setActiveRun(run, row.id);
      case 'releaseDeployment':
        return this.#releaseDeployment(run);
      case 'wakeNextInLine':
        return this.#wakeNextInLine(run);
      case 'setStandsAside':
        return run.change({ standsAside: effect.standsAside });
      case 'cleanUp':
        return this.#cleanUp(run);
      case 'abandonRound':
        await this.#setJobsAside(run);
        return this.movedStates.clear(tx, row.id);
      case 'replanRound':
        return this.#setJobsAside(run);
      case 'cancelQueuedApplies':
        return this.jobs.cancel(tx, row.id, ['apply']);
      case 'assumeApplied':
        return this.#assumeApplied(run);
      case 'recordApproval':
        return this.rounds.setApproval(tx, row.id, row.round, effect);
      case 'withdrawApproval':
        return this.rounds.setApproval(tx, row.id, row.round, null);
      case 'recordStop':
        // Whoever only forces a cancel does not take the place of the one who gave its reason.
        if (effect.comment || !run.report.stoppedBy)
          run.report.stoppedBy = { actor: effect.actor, comment: effect.comment ?? null, at: now().toISOString() };
        return;
      case 'recordDenial':
        return run.change({ denied: true });
      case 'recordOverride':
        run.change({ denied: false });
        return this.rounds.setOverride(tx, row.id, row.round, effect);
      case 'setWasAtRisk':
        return run.change({ wasAtRisk: effect.addresses });
      case 'trustRestoredState':
        return this.deployments.clearRestored(tx, row.deploymentId);
      case 'note':
        return run.note(effect.phase, [effect.diagnostic]);
      case 'audit': {
        const details = { run: row.id, deployment: row.deployment.name, ...effect.details };
        return audit(tx, { actor: effect.actor ?? SYSTEM, action: effect.action, stack: row.stack.name, details });
      }
    }
  }

  async #setActiveRun({ tx, row }: OpenRun, activeRunId: string | null): Promise<void> {
    if (row.deployment.activeRunId === activeRunId) return;
    row.deployment.activeRunId = activeRunId;
    await this.deployments.setActiveRun(tx, row.deploymentId, activeRunId);
  }

  /** In its deployment, and in its rollout. */
  async #wakeNextInLine({ tx, row: { id, deploymentId, rollout }, runsToWake }: OpenRun): Promise<void> {
    for (const next of await this.runs.firstInLine(tx, deploymentId, { gt: id })) runsToWake.add(next.id);
    const [next] = rollout ? await this.runs.unfinished(tx, { rollout, id: { gt: id } }) : [];
    if (next) runsToWake.add(next);
  }

  /** Also wakes the runs that may have waited for this one, or that it has made stale. */
  async #releaseDeployment(run: OpenRun): Promise<void> {
    const { id, stackId, deploymentId, rollout, deployment } = run.row;
    if (deployment.activeRunId === id) await this.#setActiveRun(run, null);
    const where = {
      id: { not: id },
      OR: [{ deploymentId }, { stackId, standsAside: true }, ...(rollout ? [{ rollout }] : [])],
    };
    for (const other of await this.runs.unfinished(run.tx, where)) run.runsToWake.add(other);
  }

  async #cleanUp(run: OpenRun): Promise<void> {
    const { tx, row, report } = run;
    const unfinished = ['waiting', 'planning', 'applying', ...(row.status === 'applying' ? ['planned'] : [])];
    run.show(
      report.components.map((each) => (unfinished.includes(each.status) ? { ...each, status: 'skipped' } : each)),
    );
    await this.jobs.cancel(tx, row.id);
    const jobs = await tx.job.findMany({ where: { runId: row.id }, select: { startedAt: true, finishedAt: true } });
    run.change({ workSeconds: secondsAtWork(jobs) });
    // A plan that can no longer be applied is only a liability.
    await tx.jobArtifact.deleteMany({ where: { job: { runId: row.id }, kind: { not: 'json' } } });
    await this.movedStates.clear(tx, row.id);
    if (row.pushed) run.change({ pushed: null });
  }

  /** The jobs stay on record, in round 0, under keys that the next attempt does not use. */
  async #setJobsAside(run: OpenRun): Promise<void> {
    const { tx, row } = run;
    await this.jobs.cancel(tx, row.id);
    await tx.$executeRaw`UPDATE "Job" SET round = 0, key = id WHERE "runId" = ${row.id} AND round = ${row.round}`;
    run.show([]);
  }

  async #assumeApplied({ tx, row }: OpenRun): Promise<void> {
    const { id: runId, deploymentId, round } = row;
    await tx.job.updateMany({
      where: { runId, kind: 'apply', status: 'running', engineStartedAt: null },
      data: { engineStartedAt: now() },
    });
    const jobs = await this.jobs.ofRound(tx, runId, round);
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
      await this.holds.place(
        tx,
        { deploymentId, runId, component, jobId: null },
        { atRisk: creations, mayBeRunning: false },
      );
    }
  }
}
