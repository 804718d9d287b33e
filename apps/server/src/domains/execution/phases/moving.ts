import { Injectable } from '@nestjs/common';
import { type Diagnostic, formatPlace } from '#contracts';
import { hasMovedBlocks, type Moves, planMoves, renamesIn, type RoundInput, storedAfter } from '#planner';
import { someOf } from '#printable';
import { audit, now, SYSTEM } from '../../../platform/index.js';
import { AppliedConfigurations, DeploymentStore, InstanceRecords, StateStore } from '../../deployments/index.js';
import type { OpenRun } from '../machine/open-run.js';
import type { Jobs } from '../store/job-store.js';
import { MovedStates } from '../store/moved-states.js';
import { RunStore } from '../store/run-store.js';
import { RunJobs } from './run-jobs.js';

/**
 * A run's moves: worked out before its first plan, and made as its first apply begins. They are those of its `moved`
 * blocks or, if it goes back to an earlier configuration, the reverse of those made since.
 */
@Injectable()
export class Moving {
  constructor(
    private readonly jobs: RunJobs,
    private readonly staged: MovedStates,
    private readonly runs: RunStore,
    private readonly applied: AppliedConfigurations,
    private readonly deployments: DeploymentStore,
    private readonly records: InstanceRecords,
    private readonly states: StateStore,
  ) {}

  /** The round as it is once the moves are made. Undefined if the run waits for a job, or has failed. */
  async prepare(run: OpenRun, round: RoundInput, jobs: Jobs): Promise<RoundInput | undefined> {
    if (run.traits.mode !== 'normal' || !(run.row.deployment.movedAt || hasMovedBlocks(run.setting))) return round;
    const moves = run.moves ?? (await this.#plan(run, round, jobs));
    return moves && { ...round, moves, stored: round.number === 1 ? storedAfter(moves, round.stored) : round.stored };
  }

  /** In the transaction that takes the run to `applying`, so the states change together, and once. */
  async commit(run: OpenRun): Promise<void> {
    const { tx, row, moves } = run;
    if (row.round > 1 || !moves?.list.length) return;
    const { deploymentId } = row;

    await this.records.rename(tx, deploymentId, renamesIn(moves.list));
    for (const { component } of moves.rewritten) {
      const instance = await this.records.findOrCreate(tx, deploymentId, component);
      const state = this.states.check(await this.staged.read(tx, row.id, component));
      await this.states.advance(tx, instance, state, { jobId: null, movedBy: row.id });
    }
    for (const { component, dependencies } of moves.dependencies)
      await this.records.update(tx, await this.records.findOrCreate(tx, deploymentId, component), { dependencies });
    await this.deployments.recordMoves(tx, deploymentId);
    run.change({ movedAt: now() });
    await this.staged.clear(tx, row.id);

    const listed = moves.list.map(({ from, to }) => ({ from: formatPlace(from), to: formatPlace(to) }));
    const details = { run: row.id, deployment: row.deployment.name, moves: listed };
    await audit(tx, { actor: row.author ?? SYSTEM, action: 'state.moved', stack: row.stack.name, details });
  }

  async #plan(run: OpenRun, { stored }: RoundInput, jobs: Jobs): Promise<Moves | undefined> {
    const { tx, row, source, setting } = run;
    const before = await this.applied.find(tx, row.deploymentId, source.contentKey);
    const madeSince = before ? await this.runs.movesSince(tx, before) : [];
    const states = new Map<string, string | null>();
    const input = { stored, jobs, states, madeSince };
    let decision = planMoves(setting, input);
    while (decision.kind === 'needs-states') {
      const versions = await this.records.versionIds(tx, row.deploymentId, [...decision.components]);
      for (const component of decision.components) {
        const id = versions.get(component);
        states.set(component, id ? await this.states.read(tx, id) : null);
      }
      decision = planMoves(setting, input);
    }

    if (decision.kind === 'pending') {
      await this.jobs.dispatch(run, decision.requests, jobs);
    } else if (decision.kind === 'failed') {
      run.note('moves', decision.diagnostics);
      await run.send({ type: 'fail' });
    } else {
      await this.staged.write(tx, row.id, decision.states);
      run.pinMoves(decision.moves);
      run.note('moves', row.stack.componentInSubject ? subjectsChange(decision.moves) : []);
    }
    return run.moves;
  }
}

/** Noted before the plans, which fail to log in if the trust policies lack the new subjects. */
function subjectsChange({ list }: Moves): Diagnostic[] {
  const targets = list.filter(({ from, to }) => from.component !== to.component).map(({ to }) => to.component);
  if (targets.length === 0) return [];
  const detail = `This stack's identity tokens name the component, so what moves is planned and applied under the subject of ${someOf([...new Set(targets)])}. Trust policies must admit that subject: see "stackd trust --component". Take the old one out once every deployment has moved.`;
  return [{ severity: 'warning', summary: 'Token subject changes with the move', detail }];
}
