import { Injectable } from '@nestjs/common';
import { type Cancellation, type OverridePolicy, ProblemError, type RunSummary, type RunDecision } from '#contracts';
import { type LifecycleEvent, roleToCancel, STALE } from '#runs';
import { type Caller, Database, type DeploymentRow, type Transaction } from '../../../platform/index.js';
import { DeploymentStore, Holds } from '../../deployments/index.js';
import type { OpenRun } from '../machine/open-run.js';
import { RunTransactions } from '../machine/run-transactions.js';
import { RunWaker } from '../machine/run-waker.js';
import { PolicyGate } from '../phases/policy-gate.js';
import { Rounds } from '../store/rounds.js';
import { RunStore, UNFINISHED } from '../store/run-store.js';
import { summarise } from './run-views.js';

/** What people and features do to runs that have started. */
@Injectable()
export class RunCommands {
  constructor(
    private readonly db: Database,
    private readonly runs: RunStore,
    private readonly rounds: Rounds,
    private readonly transactions: RunTransactions,
    private readonly waker: RunWaker,
    private readonly deployments: DeploymentStore,
    private readonly holds: Holds,
    private readonly policies: PolicyGate,
  ) {}

  async approve({ actor }: Caller, id: string, { round, comment }: RunDecision): Promise<RunSummary> {
    const summary = await this.#send(id, async (run) => {
      const { tx, row } = run;
      await this.policies.endIfUnseen(run);
      const wasApproved = (await this.rounds.approvals(tx, id)).some((each) => each.round === (round ?? row.round));
      return { type: 'approve', actor, round, comment, wasApproved, hold: await this.holds.of(tx, row.deploymentId) };
    });
    if (summary.status === 'stale') throw new ProblemError('plan_stale', STALE);
    return summary;
  }

  override({ actor }: Caller, id: string, { round, reason }: OverridePolicy): Promise<RunSummary> {
    return this.#send(id, () => ({ type: 'override', actor, round, reason }));
  }

  discard({ actor }: Caller, id: string, { round, comment }: RunDecision): Promise<RunSummary> {
    return this.#send(id, () => ({ type: 'discard', actor, round, comment }));
  }

  cancel(caller: Caller, id: string, { force = false, comment }: Cancellation): Promise<RunSummary> {
    const { actor } = caller;
    return this.#send(id, ({ row: { author, stack, deployment }, traits: { operation } }) => {
      const role = roleToCancel({ operation, author }, actor);
      if (caller.may(role, stack.name, deployment.name)) return { type: 'cancel', actor, force, comment };
      throw caller.refusal(
        role,
        `deployment "${deployment.name}" of stack "${stack.name}"`,
        'Cancelling anything but your own plan',
      );
    });
  }

  /** Ends those of these runs that have not begun to apply, since newer ones take their place. */
  async supersede(ids: string[], reason: string): Promise<void> {
    for (const id of await this.runs.unfinished(this.db, { id: { in: ids } }))
      await this.transactions.sendUnlessFinished(id, { type: 'supersede', reason });
  }

  /** Changes a deployment under its row lock, and then lets its runs react: they may go on, wait, or be stale. */
  async changeDeployment<Result>(
    { id }: DeploymentRow,
    change: (tx: Transaction, row: DeploymentRow) => Promise<Result>,
  ): Promise<Result> {
    const result = await this.db.$transaction(async (tx) => change(tx, await this.deployments.lockRow(tx, id)));
    await this.waker.wakeRunsOf(id);
    return result;
  }

  /** An unfinished run that would create one of these then needs a person's approval again. */
  async noteWasAtRisk(tx: Transaction, deploymentId: string, addresses: string[]): Promise<void> {
    await tx.run.updateMany({ where: { ...UNFINISHED, deploymentId }, data: { wasAtRisk: { push: addresses } } });
  }

  #send(id: string, eventFor: (run: OpenRun) => LifecycleEvent | Promise<LifecycleEvent>): Promise<RunSummary> {
    return this.transactions.withRun(id, async (run) => {
      await run.send(await eventFor(run));
      run.runsToWake.add(id);
      return summarise(run.row);
    });
  }
}
