import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { isPartial, type NamedValue } from '#contracts';
import { applyRound, type Step } from '#planner';
import { isStopping, type RoundOutcome } from '#runs';
import { AppliedConfigurations, DeploymentStore, InstanceRecords } from '../../deployments/index.js';
import type { OpenRun } from '../machine/open-run.js';
import { Rounds } from '../store/rounds.js';
import { ChangeTracker } from './change-tracker.js';
import { Moving } from './moving.js';
import { Publishing } from './publishing.js';
import { RunJobs } from './run-jobs.js';
import { UnappliedPlans } from './unapplied-plans.js';

/** From the start of a round's apply to the run's end, or to its next round. */
@Injectable()
export class Applying {
  constructor(
    private readonly jobs: RunJobs,
    private readonly changes: ChangeTracker,
    private readonly rounds: Rounds,
    private readonly plans: UnappliedPlans,
    private readonly publishing: Publishing,
    private readonly deployments: DeploymentStore,
    private readonly applied: AppliedConfigurations,
    private readonly records: InstanceRecords,
    private readonly moving: Moving,
  ) {}

  async begin(run: OpenRun): Promise<void> {
    const { tx, row, traits } = run;
    const configurationId = traits.appliesConfiguration ? row.configurationId : undefined;
    await this.deployments.recordAttempt(tx, row.deploymentId, {
      engine: row.engineName,
      configurationId,
      destroy: row.destroy && !isPartial(row),
    });
    if (isPartial(row)) await this.deployments.recordPartial(tx, row.deploymentId, row.id);
    else if (traits.appliesConfiguration && !row.destroy) await this.publishing.subscribe(run);
    await this.moving.commit(run);
    const schedule = await this.rounds.schedule(tx, row.id, row.round);
    await this.changes.applying(run, schedule);
    await this.plans.storeUnchanged(run, schedule, await this.jobs.load(run));
  }

  async advance(run: OpenRun): Promise<void> {
    const { tx, row } = run;
    const jobs = await this.jobs.load(run);
    const schedule = await this.rounds.schedule(tx, row.id, row.round);
    const { requests, components, diagnostics, done, outcome } = applyRound(schedule, jobs, run.applyMoment());
    run.show(components);
    run.note(`apply ${row.round}`, diagnostics);
    const stops = isStopping(run.facts, {
      isAllApplied: done.length === schedule.steps.length && schedule.deferred.length === 0,
      lacksWorker: row.stop !== null && (await this.jobs.missingWorker(run, jobs)) !== null,
    });
    if (outcome.kind === 'pending') {
      if (!stops) return this.jobs.dispatch(run, requests, jobs);
      if ([...jobs.values()].some(({ status }) => status === 'running')) return;
    }

    const dropped = done.filter(({ action }) => action === 'drop').map(({ component }) => component);
    await this.records.drop(tx, row.deploymentId, dropped);
    await this.changes.applied(run, done, jobs);
    if (outcome.kind !== 'applied')
      return this.#endRound(run, outcome.kind === 'unfinished' ? 'deferred' : 'incomplete', done);
    await this.#recordSuccess(run, outcome.outputs);
    const ending = stops ? 'incomplete' : await this.publishing.advance(run, jobs);
    if (ending !== 'pending') await this.#endRound(run, ending, done);
  }

  async #recordSuccess({ tx, row, source, traits }: OpenRun, outputs: readonly NamedValue[]): Promise<void> {
    const { deploymentId: id, deployment, destroy, configurationId } = row;
    if (!isDeepStrictEqual(this.deployments.outputsOf(deployment), outputs))
      await this.deployments.setOutputs(tx, id, outputs);
    if (!traits.appliesConfiguration || isPartial(row)) return;
    await this.deployments.recordSuccess(tx, id, destroy ? null : configurationId);
    const application = { deploymentId: id, contentKey: source.contentKey, configurationId, runId: row.id };
    if (!destroy) await this.applied.record(tx, application, { isRollback: row.kind === 'rollback' });
  }

  async #endRound(run: OpenRun, outcome: RoundOutcome, done: readonly Step[]): Promise<void> {
    const { tx, row, report } = run;
    const deferred = report.components.filter(({ status }) => status === 'deferred').map(({ component }) => component);
    await run.send({ type: 'endRound', outcome, deferred });
    if (run.status !== 'planning') return;
    // The next round starts from what this one has stored.
    report.settled.push(...done.filter(({ action }) => action !== 'leave').map(({ component }) => component));
    row.deployment = await this.deployments.lockRow(tx, row.deploymentId);
    run.change({ baseRevision: row.deployment.revision });
  }
}
