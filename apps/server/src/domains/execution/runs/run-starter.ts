import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import { isPartial, ProblemError, type RunSummary, type StartedRuns, type StartRuns } from '#contracts';
import {
  kindRequested,
  refuseAutoApprove,
  refuseIfHeld,
  refuseIfLocked,
  refuseIfSpeculative,
  roleToStart,
  RUN_KINDS,
  type RunKind,
} from '#runs';
import { type Caller, Database, type StackRow, type Transaction } from '../../../platform/index.js';
import { deploymentFacts, DeploymentStore, Holds, newestConfiguration } from '../../deployments/index.js';
import { ConfigurationStore, StacksService, type StoredConfiguration } from '../../stacks/index.js';
import { RunCreator, type RunOrder, type RunTarget } from '../machine/run-creator.js';
import { RunWaker } from '../machine/run-waker.js';
import { Promotions } from './promotions.js';
import { Replacements } from './replacements.js';
import { RunViews } from './run-views.js';
import { Selections } from './selections.js';

export type RunRequest = z.output<typeof StartRuns>;

export type RequestedOrder = Omit<RunOrder, 'origin' | 'author'>;

type Start = (targets: readonly RunTarget[], order: RunOrder) => Promise<string[]>;

@Injectable()
export class RunStarter {
  constructor(
    private readonly db: Database,
    private readonly stacks: StacksService,
    private readonly configurations: ConfigurationStore,
    private readonly deployments: DeploymentStore,
    private readonly holds: Holds,
    private readonly creator: RunCreator,
    private readonly waker: RunWaker,
    private readonly views: RunViews,
    private readonly replacements: Replacements,
    private readonly promotions: Promotions,
    private readonly selections: Selections,
  ) {}

  /** Gives the runs' ids. */
  start(targets: readonly RunTarget[], order: RunOrder): Promise<string[]> {
    return this.inTransaction((_, start) => start(targets, order));
  }

  /** For a caller that records something together with the runs that it starts. */
  async inTransaction<Result>(work: (tx: Transaction, start: Start) => Promise<Result>): Promise<Result> {
    const started: string[] = [];
    const result = await this.db.$transaction((tx) =>
      work(tx, async (targets, order) => {
        const ids = await this.creator.create(tx, targets, order);
        started.push(...ids);
        return ids;
      }),
    );
    for (const id of started) this.waker.wake(id);
    return result;
  }

  async startRequested(caller: Caller, stackName: string, request: RunRequest, digest?: string): Promise<StartedRuns> {
    const { operation, refreshOnly, replace, autoApprove } = request;
    const stack = await this.stacks.byName(stackName);
    const kind = kindRequested(request);
    const role = roleToStart(kind);
    if (!caller.mayWithin(role, stack.name)) throw caller.refusal(role, `stack "${stack.name}"`, `To ${operation}`);
    const source = await this.configurationFor(stack, request.configurationId, kind);

    // A deployment whose block was deleted can only be destroyed.
    const retiresNothing = refreshOnly || replace.length > 0 || (isPartial(request) && operation !== 'destroy');
    const candidates = retiresNothing ? await this.declaredIn(source) : await this.targetsOf(source);
    const chosen = chooseTargets(candidates, request.deployments);
    // Before a refusal can name any of their resources.
    const names = chosen.map(({ name }) => name);
    caller.requireOnEach(role, stack.name, names, `To ${operation}`);
    const { planJson, debug } = request;
    if (planJson || debug)
      caller.requireOnEach('read-secrets', stack.name, names, debug ? 'A debug log' : "A plan's JSON");
    const targets: RunTarget[] = [];
    for (const target of chosen)
      targets.push({ ...target, replace: replace.length > 0 ? await this.replacements.resolve(target, replace) : [] });

    return this.startFor(caller, stack, targets, {
      kind,
      autoApprove,
      changedOnly: request.changedOnly,
      selection: await this.selections.resolve(targets, request),
      planJson,
      debug,
      request: digest,
    });
  }

  /** What a person's request must pass, be it a first attempt, a retry or a rollback. */
  async startFor(
    caller: Caller,
    stack: StackRow,
    targets: readonly RunTarget[],
    order: RequestedOrder,
  ): Promise<StartedRuns> {
    const { operation, applies, promotes } = RUN_KINDS[order.kind];
    const names = targets.map(({ name }) => name);
    caller.requireOnEach(roleToStart(order.kind), stack.name, names, `To ${operation}`);
    if (applies && order.autoApprove) refuseAutoApprove(stack);
    if (applies) await this.#refuseIfLockedOrHeld(stack, targets);
    if (promotes) await this.promotions.refuseIfPremature(stack, targets, { partial: order.selection !== undefined });
    const ids = await this.start(targets, { ...order, origin: 'request', author: caller.actor });
    return { runs: await this.views.summaries(ids) };
  }

  async startOneFor(caller: Caller, stack: StackRow, target: RunTarget, order: RequestedOrder): Promise<RunSummary> {
    const [run] = (await this.startFor(caller, stack, [target], order)).runs;
    if (!run) throw new Error(`No run was started for deployment "${target.name}"`);
    return run;
  }

  /** The deployments that the configuration declares, and those that it has deleted. */
  async targetsOf(source: StoredConfiguration): Promise<RunTarget[]> {
    const declared = await this.declaredIn(source);
    return [...declared, ...(await this.#deletedFrom(source, declared))];
  }

  async declaredIn(source: StoredConfiguration): Promise<RunTarget[]> {
    const names = await this.deployments.names(this.db, source.stackId);
    names.refuseIfOutdated(source);
    return names.declaredIn(source).map((name) => ({ name, source }));
  }

  async configurationFor(stack: StackRow, id: string, kind: RunKind): Promise<StoredConfiguration> {
    const source = await this.configurations.load(id);
    if (source.stackId !== stack.id)
      throw new ProblemError('not_found', `Stack "${stack.name}" has no configuration ${id}.`);
    refuseIfSpeculative(kind, source);
    return source;
  }

  /** Whoever asks is told at once. A run that nobody asked for waits for the lock or the hold instead. */
  async #refuseIfLockedOrHeld({ id }: StackRow, targets: readonly RunTarget[]): Promise<void> {
    const rows = await this.deployments.ofStack(
      this.db,
      id,
      targets.map(({ name }) => name),
    );
    const holdOf = await this.holds.ofEach(
      this.db,
      rows.map((row) => row.id),
    );
    for (const row of rows) {
      refuseIfLocked(deploymentFacts(row));
      refuseIfHeld(row.name, holdOf(row.id));
    }
  }

  async #deletedFrom({ stackId }: StoredConfiguration, declared: readonly RunTarget[]): Promise<RunTarget[]> {
    const rows = await this.deployments.inUseExcept(
      stackId,
      declared.map(({ name }) => name),
    );
    const targets: RunTarget[] = [];
    for (const row of rows) {
      const id = newestConfiguration(row);
      if (id) targets.push({ name: row.name, source: await this.configurations.load(id), deleted: true });
    }
    return targets;
  }
}

export function chooseTargets(all: RunTarget[], names: readonly string[] | undefined): RunTarget[] {
  if (all.length === 0) {
    throw new ProblemError(
      'unknown_deployment',
      'The configuration has no deployment. Declare one in a .tfdeploy.hcl file.',
    );
  }
  const unknown = names?.find((name) => !all.some((target) => target.name === name));
  if (unknown !== undefined) {
    const known = all.map(({ name }) => `"${name}"`).join(', ');
    throw new ProblemError(
      'unknown_deployment',
      `There is no deployment named "${unknown}". The configuration has ${known}.`,
    );
  }
  return all.filter(({ name }) => names?.includes(name) ?? true);
}
