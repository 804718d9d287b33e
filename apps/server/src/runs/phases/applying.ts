import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { NamedValue } from '#contracts';
import { applyRound, type Step } from '#planner';
import { InstanceRecords } from '../../state/instance-records.js';
import type { OpenRun } from '../open-run.js';
import { stopIfRolloutFailed, waitForTurn } from '../rollout.js';
import { Rounds } from '../rounds.js';
import { RunJobs, type Jobs } from '../run-jobs.js';
import { STALE, cancelIdleJobs, finish, takeDeployment, waitForDeployment, waitForUnlock } from '../run-lifecycle.js';
import { Publishing } from './publishing.js';
import { UnchangedComponents } from './unchanged-components.js';

const MAX_ROUNDS = 10;

/** From `approved` to the run's end, or to its next round. */
@Injectable()
export class Applying {
  constructor(
    private readonly jobs: RunJobs,
    private readonly records: InstanceRecords,
    private readonly rounds: Rounds,
    private readonly unchanged: UnchangedComponents,
    private readonly publishing: Publishing,
  ) {}

  async begin(run: OpenRun): Promise<void> {
    const { tx, row } = run;
    if (run.isStale) return finish(run, 'stale', STALE);
    if (await waitForUnlock(run)) return;
    if (waitForDeployment(run) || (await stopIfRolloutFailed(run)) || (await waitForTurn(run, 'apply'))) return;

    await takeDeployment(run);
    await tx.deployment.updateMany({
      where: { id: row.deploymentId },
      data: { engine: row.engineName, configurationId: row.mode === 'normal' ? row.configurationId : undefined },
    });
    await this.publishing.subscribe(run);
    await this.unchanged.keep(run, await this.rounds.schedule(tx, row.id, row.round), await this.jobs.load(run));
    run.moveTo('applying');
  }

  async advance(run: OpenRun): Promise<void> {
    const { tx, row } = run;
    if (row.stop) await cancelIdleJobs(run);
    const jobs = await this.jobs.load(run);
    const { requests, components, diagnostics, done, outcome } = applyRound(
      await this.rounds.schedule(tx, row.id, row.round),
      jobs,
    );
    run.show(components);
    run.note(`apply ${row.round}`, diagnostics);
    const stopped = row.stop !== null && ![...jobs.values()].some(({ status }) => status === 'running');
    if (outcome.kind === 'pending' && !stopped) return row.stop ? undefined : this.jobs.dispatch(run, requests, jobs);

    await this.records.drop(
      tx,
      row.deploymentId,
      done.filter(({ action }) => action === 'drop').map(({ component }) => component),
    );
    if (outcome.kind === 'applied') await this.#storeOutputs(run, outcome.outputs);
    if (stopped) return finish(run, 'cancelled', row.reason);
    if (outcome.kind === 'applied') return this.#conclude(run, jobs);
    return outcome.kind === 'unfinished' ? this.#nextRound(run, done) : finish(run, 'failed');
  }

  async #storeOutputs({ tx, row }: OpenRun, outputs: readonly NamedValue[]): Promise<void> {
    if (isDeepStrictEqual(this.records.stackOutputs(row.deployment), outputs)) return;
    await this.records.setStackOutputs(tx, row.deploymentId, outputs);
  }

  async #conclude(run: OpenRun, jobs: Jobs): Promise<void> {
    const { tx, row } = run;
    const published = await this.publishing.advance(run, jobs);
    if (published === 'pending') return;
    // What was destroyed must not be brought back by a change upstream.
    if (row.destroy)
      await tx.deployment.updateMany({ where: { id: row.deploymentId }, data: { configurationId: null } });
    await finish(run, published === 'failed' ? 'failed' : 'applied');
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
