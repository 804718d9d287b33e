import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { NamedValue } from '#contracts';
import { applyRound, type Step } from '#planner';
import { Holds } from '../../holds/holds.js';
import { cancelQueuedApplies } from '../../jobs/cancel-jobs.js';
import { InstanceRecords } from '../../state/instance-records.js';
import { withdrawDoubtfulApproval } from '../doubtful-approvals.js';
import type { OpenRun } from '../open-run.js';
import { stopIfRolloutFailed, waitForTurn } from '../rollout.js';
import { Rounds } from '../rounds.js';
import { RunJobs, type Jobs } from '../run-jobs.js';
import { STALE, finish, takeDeployment, waitForDeployment, waitForLockOrHold } from '../run-lifecycle.js';
import { Publishing } from './publishing.js';
import { UnchangedComponents } from './unchanged-components.js';

const MAX_ROUNDS = 10;
const TOO_LATE = 'It was cancelled too late: every change had been made.';

/** From `approved` to the run's end, or to its next round. */
@Injectable()
export class Applying {
  constructor(
    private readonly jobs: RunJobs,
    private readonly records: InstanceRecords,
    private readonly rounds: Rounds,
    private readonly unchanged: UnchangedComponents,
    private readonly publishing: Publishing,
    private readonly holds: Holds,
  ) {}

  async begin(run: OpenRun): Promise<void> {
    const { tx, row } = run;
    if (run.isStale) return finish(run, 'stale', STALE);
    if (await waitForLockOrHold(run, this.holds)) return;
    if (waitForDeployment(run) || (await stopIfRolloutFailed(run)) || (await waitForTurn(run, 'apply'))) return;
    if (await withdrawDoubtfulApproval(run, this.rounds)) return;

    await takeDeployment(run);
    await recordAttempt(run);
    await this.publishing.subscribe(run);
    await this.unchanged.keep(run, await this.rounds.schedule(tx, row.id, row.round), await this.jobs.load(run));
    run.moveTo('applying');
  }

  async advance(run: OpenRun): Promise<void> {
    const { tx, row } = run;
    if (row.stop) await cancelQueuedApplies(tx, row.id);
    const jobs = await this.jobs.load(run);
    const schedule = await this.rounds.schedule(tx, row.id, row.round);
    const { requests, components, diagnostics, done, outcome } = applyRound(schedule, jobs);
    run.show(components);
    run.note(`apply ${row.round}`, diagnostics);
    // With nothing left to stop, a run goes on to store and publish its outputs, which others act on.
    const isAllApplied = done.length === schedule.steps.length && schedule.deferred.length === 0;
    const stops = isAllApplied ? await this.#isAbandoned(run, jobs) : row.stop !== null;
    if (outcome.kind === 'pending') {
      if (!stops) return this.jobs.dispatch(run, requests, jobs);
      if ([...jobs.values()].some(({ status }) => status === 'running')) return;
    }

    await this.records.drop(
      tx,
      row.deploymentId,
      done.filter(({ action }) => action === 'drop').map(({ component }) => component),
    );
    if (outcome.kind === 'applied') {
      await this.#storeOutputs(run, outcome.outputs);
      await recordSuccess(run);
      if (!stops) return this.#publish(run, jobs, done);
    }
    if (row.stop) return finish(run, row.stop === 'drain' ? 'failed' : 'cancelled', row.reason);
    return outcome.kind === 'unfinished' ? this.#nextRound(run, done) : finish(run, 'failed');
  }

  /** The way out for a run whose last job no worker can take. The next run publishes what this one did not. */
  async #isAbandoned(run: OpenRun, jobs: Jobs): Promise<boolean> {
    return run.row.stop === 'kill' && (await this.jobs.missingWorker(run, jobs)) !== null;
  }

  async #storeOutputs({ tx, row }: OpenRun, outputs: readonly NamedValue[]): Promise<void> {
    if (isDeepStrictEqual(this.records.stackOutputs(row.deployment), outputs)) return;
    await this.records.setStackOutputs(tx, row.deploymentId, outputs);
  }

  async #publish(run: OpenRun, jobs: Jobs, done: readonly Step[]): Promise<void> {
    const published = await this.publishing.advance(run, jobs);
    if (published === 'pending') return;
    if (published === 'outdated')
      return run.row.stop ? finish(run, 'cancelled', run.row.reason) : this.#nextRound(run, done);
    const wasCancelled = run.row.stop === 'interrupt' || run.row.stop === 'kill';
    await finish(run, published === 'failed' ? 'failed' : 'applied', wasCancelled ? TOO_LATE : null);
  }

  async #nextRound(run: OpenRun, done: readonly Step[]): Promise<void> {
    const { tx, row, report } = run;
    if (row.round >= MAX_ROUNDS) {
      const waiting = report.components.filter(({ status }) => status === 'deferred').map(({ component }) => component);
      const detail = `After ${MAX_ROUNDS} rounds, this is still deferred: ${waiting.join(', ')}. What was applied is kept, and a new run goes on from there.`;
      run.note('rounds', [{ severity: 'error', summary: 'Too many rounds', detail }]);
      return finish(run, 'failed');
    }
    report.settled.push(...done.map(({ component }) => component));
    row.deployment = await tx.deployment.findUniqueOrThrow({ where: { id: row.deploymentId } });
    run.change({ baseRevision: row.deployment.revision });
    run.moveTo('planning', null, row.round + 1);
  }
}

async function recordAttempt({ tx, row }: OpenRun): Promise<void> {
  const attemptedConfigurationId = row.mode === 'normal' ? row.configurationId : undefined;
  // However far a destroy gets, no change upstream may bring back what it destroyed.
  const configurationId = row.destroy ? null : undefined;
  const data = { engine: row.engineName, attemptedConfigurationId, configurationId };
  await tx.deployment.updateMany({ where: { id: row.deploymentId }, data });
}

async function recordSuccess({ tx, row }: OpenRun): Promise<void> {
  if (row.mode !== 'normal') return;
  const data = { attemptedConfigurationId: null, configurationId: row.destroy ? null : row.configurationId };
  await tx.deployment.updateMany({ where: { id: row.deploymentId }, data });
}
