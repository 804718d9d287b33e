import { Injectable } from '@nestjs/common';
import { ProblemError, isFinal, type Cancellation, type RunSummary, type Verdict } from '#contracts';
import type { Caller } from '../access/caller.js';
import { audit } from '../audit/audit.js';
import { Holds } from '../holds/holds.js';
import { refuseIfLocked } from '../state/lock-status.js';
import type { OpenRun } from './open-run.js';
import { Rounds } from './rounds.js';
import { STALE, finish } from './run-lifecycle.js';
import { summarise } from './run-views.js';
import { Scheduler } from './scheduler.js';

/** What people decide about a run. */
@Injectable()
export class Verdicts {
  constructor(
    private readonly scheduler: Scheduler,
    private readonly rounds: Rounds,
    private readonly holds: Holds,
  ) {}

  async approve({ actor }: Caller, id: string, { round, comment }: Verdict): Promise<RunSummary> {
    const summary = await this.#decide(id, async (run) => {
      await refuseIfApproved(run, round);
      requireAwaiting(run, round);
      refuseIfAuthor(run, actor);
      refuseIfLocked(run.row.deployment);
      await this.holds.refuseIfHeld(run.tx, run.row.deployment);
      if (run.isStale) return finish(run, 'stale', STALE);
      await this.rounds.approve(run.tx, id, run.row.round, comment, actor);
      run.moveTo('approved');
    });
    if (summary.status === 'stale') throw new ProblemError('plan_stale', STALE);
    return summary;
  }

  discard({ actor }: Caller, id: string, { round, comment }: Verdict): Promise<RunSummary> {
    return this.#decide(id, async (run) => {
      requireAwaiting(run, round);
      await record(run, actor, 'run.discarded', { round: run.row.round, comment });
      await finish(run, 'discarded', comment);
    });
  }

  cancel(caller: Caller, id: string, { force, comment }: Cancellation): Promise<RunSummary> {
    return this.#decide(id, async (run) => {
      const { operation, author, stack } = run.row;
      const isOwnPlan = operation === 'plan' && author === caller.actor;
      if (!isOwnPlan && !caller.may('approve', stack.name)) {
        throw caller.refusal('approve', `stack "${stack.name}"`, 'Cancelling anything but your own plan');
      }
      if (isFinal(run.status)) throw new ProblemError('run_finished', `Run ${id} has ended: it is ${run.status}.`);
      await record(run, caller.actor, 'run.cancelled', { force, comment });
      if (run.status !== 'applying') return finish(run, 'cancelled', comment);
      run.change({ stop: force || run.row.stop === 'kill' ? 'kill' : 'interrupt' });
      run.explain(comment ? `Cancelled: ${comment}` : 'Cancelled during the apply.');
    });
  }

  #decide(id: string, decide: (run: OpenRun) => Promise<void>): Promise<RunSummary> {
    return this.scheduler.withRun(id, async (run) => {
      await decide(run);
      run.runsToWake.add(id);
      return summarise(run.row);
    });
  }
}

function record({ tx, row }: OpenRun, actor: string, action: `run.${string}`, more: object): Promise<void> {
  const details = { run: row.id, deployment: row.deployment.name, ...more };
  return audit(tx, { actor, action, stack: row.stack.name, details });
}

function refuseIfAuthor({ row, source }: OpenRun, actor: string): void {
  if (!row.stack.separateApprover || (actor !== row.author && actor !== source.author)) return;
  const part = actor === row.author ? 'started this run' : 'uploaded its configuration';
  throw new ProblemError(
    'forbidden',
    `Stack "${row.stack.name}" requires an approver other than the author, and ${actor} ${part}. Ask someone else to run: stackd run approve ${row.id}`,
  );
}

async function refuseIfApproved({ tx, row, status }: OpenRun, round = row.round): Promise<void> {
  if (status === 'stale') throw new ProblemError('plan_stale', STALE);
  const approved = await tx.round.count({ where: { runId: row.id, number: round, approvedAt: { not: null } } });
  if (approved > 0)
    throw new ProblemError('plan_stale', 'This plan was approved before, and is applied only once. Start a new run.');
}

function requireAwaiting({ row, status }: OpenRun, round = row.round): void {
  if (status === 'awaiting_approval' && round === row.round) return;
  const why = status === 'awaiting_approval' ? `it is in round ${row.round}, not ${round}` : `it is ${status}`;
  throw new ProblemError('not_awaiting_approval', `Run ${row.id} does not wait for that: ${why}.`);
}
