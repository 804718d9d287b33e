import { attempt, Blocked, compileComponent, type Facts, type Instance, mapAll, type UpstreamOutputs } from '#compiler';
import { ENGINE_WORDING, type JobResult, type NamedValue, type PlanMode } from '#contracts';
import { hasUnknown } from '#hcl';
import { formatAddress, type ProviderSlot } from '#stacks';
import { dependenciesOf } from './dependencies.js';
import { type JobBoard, resultOf } from './job-board.js';
import { type DeploymentState, jobKey, type JobRecord, type RunSetting, type StoredInstance } from './model.js';
import { withNullTypes } from './null-types.js';
import { Omissions } from './omissions.js';

export type PlanResult = Extract<JobResult, { outcome: 'planned' }>;

export const PLANNED_TOPIC = 'planned';

/** The plans of one round, made on demand: each method gives its result, or blocks and requests what is missing. */
export class ComponentPlans {
  /** Facts with the outputs that this round plans. */
  readonly planned: Facts;
  /** Facts with the current outputs, refreshed under the plan identity. */
  readonly current: Facts;
  readonly omissions: Omissions;
  readonly #memo = new Map<string, unknown>();

  constructor(
    private readonly run: RunSetting,
    private readonly state: DeploymentState,
    private readonly board: JobBoard,
  ) {
    this.planned = this.#facts(PLANNED_TOPIC, (instance) => this.#plannedOutputs(instance));
    this.current = this.#facts('current', (instance) => ({ outputs: this.#currentOutputs(instance), pending: false }));
    this.omissions = new Omissions(run, state, board, {
      planned: this.planned,
      awaitDependencies: (instance) => this.#awaitDependencies(instance),
      plannedOutputs: (instance) => this.#upstream(instance)?.outputs,
      refreshedOutputs: (instance) => this.#currentOutputs(instance),
    });
  }

  dependencies(instance: Instance): Map<string, Instance> {
    return this.#once('dependencies', instance, () => dependenciesOf(this.planned, instance));
  }

  live(instance: Instance): PlanResult {
    return this.#once('live', instance, (component) => {
      const job = this.board.finished(jobKey('plan', component), () => {
        this.#awaitDependencies(instance);
        return { ...this.#describe(this.planned, instance, 'normal'), draft: this.omissions.draft(instance)?.digest };
      });
      deferIfOnlyUnknown(job);
      return resultOf(job, 'planned');
    });
  }

  removal(instance: Instance, mode: 'destroy' | 'forget'): PlanResult {
    return this.#planOnCurrent('plan', instance, mode);
  }

  refreshed(instance: Instance): PlanResult {
    const { purpose } = this.state;
    if (!purpose) return this.#planOnCurrent('refresh', instance, 'refresh');
    const plan = attempt(() => this.#planOnCurrent('plan', instance, 'refresh-only'));
    if (!(plan instanceof Blocked)) return plan;
    if (purpose !== 'drift' || plan.obstacle.kind !== 'failed') throw plan;
    // An expression that indexes a deleted instance fails a refresh-only plan. A normal one gets past it to the drift.
    const normal = attempt(() => this.#planOnCurrent('refresh', instance, 'normal'));
    if (normal instanceof Blocked) throw normal.obstacle.kind === 'waiting' ? normal : plan;
    return normal;
  }

  /** Has the providers upgrade a pushed state, whose resources belong to these provider configurations. */
  upgraded(instance: Instance, providers: readonly ProviderSlot[]): PlanResult {
    const job = this.board.finished(jobKey('plan', formatAddress(instance.address)), () =>
      this.#describe(this.planned, instance, 'adopt', providers),
    );
    deferIfOnlyUnknown(job);
    return resultOf(job, 'planned');
  }

  #planOnCurrent(purpose: 'plan' | 'refresh', instance: Instance, mode: PlanMode): PlanResult {
    const key = jobKey(purpose, formatAddress(instance.address));
    const job = this.board.finished(key, () => this.#describe(this.current, instance, mode));
    const plan = resultOf(job, 'planned');
    if (plan.deferral) throw new Blocked({ kind: 'deferred', reason: plan.deferral.reason });
    return plan;
  }

  #awaitDependencies(instance: Instance): Iterable<string> {
    const dependencies = this.dependencies(instance);
    mapAll(
      dependencies.values(),
      (dependency) => this.#upstream(dependency) ?? this.omissions.requireApplied(dependency),
    );
    return dependencies.keys();
  }

  /** Undefined if it is settled or left out. If its plan is blocked, throws with a reason worded for the dependant. */
  #upstream(instance: Instance): PlanResult | undefined {
    const component = formatAddress(instance.address);
    if (this.state.settled.has(component) || this.omissions.of(instance)) return undefined;
    const plan = attempt(() => this.live(instance));
    if (!(plan instanceof Blocked)) {
      if (!plan.deferral) return plan;
      const extent = plan.changed ? 'partly deferred' : 'deferred';
      throw new Blocked({ kind: 'deferred', reason: `it depends on ${component}, which is ${extent}` });
    }
    const { kind } = plan.obstacle;
    if (kind === 'waiting' || kind === 'skipped') throw plan;
    throw new Blocked(
      kind === 'deferred'
        ? { kind, reason: `it depends on ${component}, which is deferred` }
        : { kind: 'skipped', reason: `${component} failed` },
    );
  }

  #plannedOutputs(instance: Instance): UpstreamOutputs {
    const plan = this.#upstream(instance);
    // What an apply stored may be a credential of the apply identity, which no plan may hold.
    return plan
      ? { outputs: plan.outputs, pending: plan.changed }
      : { outputs: this.#currentOutputs(instance), pending: false };
  }

  #currentOutputs(instance: Instance): readonly NamedValue[] {
    return this.#once('current', instance, (component) => {
      const stored = this.state.stored.get(component);
      if (!stored && !this.run.destroy)
        throw new Blocked({ kind: 'deferred', reason: `${component} has not been applied yet` });
      if (!stored) {
        const detail = `Destroying needs the outputs of ${component}, which has not been applied.`;
        throw Blocked.at(instance.block.header, 'Component has no outputs', detail);
      }
      const refresh = attempt(() => this.refreshed(instance));
      if (!(refresh instanceof Blocked)) return refresh.outputs.map((output) => freshOrStored(output, stored));
      // A half-destroyed component may no longer evaluate, but its dependants must still be destroyable.
      if (refresh.obstacle.kind === 'waiting' || !this.run.destroy || !stored.outputs) throw refresh;
      return stored.outputs;
    });
  }

  #describe(facts: Facts, instance: Instance, mode: PlanMode, providers?: readonly ProviderSlot[]): JobRecord['spec'] {
    const component = formatAddress(instance.address);
    const stored = this.state.stored.get(component);
    const recordedInputs = stored?.inputs;
    const {
      outputs,
      reached: _,
      ...compiled
    } = compileComponent(facts, {
      instance,
      mode,
      stateProviders: providers ?? stored?.providers ?? [],
      recordedInputs,
    });
    return {
      kind: 'plan',
      compiled,
      component,
      mode,
      outputs: withNullTypes(outputs, stored?.outputs),
      recordedInputs,
      firstAddress: stored?.firstAddress,
      moving: stored?.moving,
      save: this.run.applies && mode !== 'refresh',
      replace: mode === 'normal' ? this.state.replace?.get(component) : undefined,
    };
  }

  #facts(topic: string, ofPlanned: Facts['outputsOf']): Facts {
    const outputsOf: Facts['outputsOf'] = (instance, name) =>
      this.omissions.of(instance)
        ? { outputs: this.omissions.outputsForJob(instance, name), pending: false }
        : ofPlanned(instance);
    const facts: Facts = { ...this.run, outputsOf, answer: (question) => this.board.answer(topic, facts, question) };
    return facts;
  }

  #once<Result>(topic: string, instance: Instance, compute: (component: string) => Result): Result {
    const component = formatAddress(instance.address);
    const id = `${topic} ${component}`;
    if (!this.#memo.has(id))
      this.#memo.set(
        id,
        attempt(() => compute(component)),
      );
    const result = this.#memo.get(id) as Result | Blocked;
    if (result instanceof Blocked) throw result;
    return result;
  }
}

/** For the failures that a worker does not trace to resources. */
function deferIfOnlyUnknown({ spec, result }: JobRecord): void {
  if (result?.outcome !== 'failed' || !spec.compiled.uses.some(({ output }) => hasUnknown(output.value))) return;
  const errors = result.diagnostics.filter(({ severity }) => severity === 'error');
  const [first] = errors;
  if (!first || !errors.every(({ detail }) => ENGINE_WORDING.notKnownYet.test(detail))) return;
  const place = first.range ? ` (${first.range.filename} line ${first.range.start.line})` : '';
  throw new Blocked({ kind: 'deferred', reason: `its module needs a value that is not known until apply${place}` });
}

function freshOrStored(fresh: NamedValue, { outputs }: StoredInstance): NamedValue {
  const usable = fresh.value.kind !== 'null' && !hasUnknown(fresh.value);
  return usable ? fresh : (outputs?.find(({ name }) => name === fresh.name) ?? fresh);
}
