import {
  type AppliedValues,
  type ApplyMoment,
  attempt,
  Blocked,
  mapAll,
  momentValue,
  readAnswer,
  readNamedValues,
  readsMoment,
  type UpstreamUse,
  withAppliedSecrets,
  withAppliedValues,
  writeLateFile,
} from '#compiler';
import { type ComponentStatus, countChanges, type NamedValue } from '#contracts';
import { hasUnknown, sameValue, type Value } from '#hcl';
import { Findings } from './findings.js';
import { chainLengths } from './graph.js';
import { JobBoard, resultOf } from './job-board.js';
import { withKept } from './kept-outputs.js';
import { isUnfinished, jobKey, type JobRecord, type RoundJobs, type Schedule, type Step } from './model.js';
import { withNullTypes } from './null-types.js';
import type { Decision } from './plan-round.js';
import { OUTPUTS_TOPIC } from './stack-outputs.js';

export type ApplyingDecision = Decision<
  /** Something was deferred, or differed from its plan, so another round follows. */
  { readonly kind: 'unfinished' } | { readonly kind: 'applied'; readonly outputs: readonly NamedValue[] }
> & {
  /** The steps that are done, without those that applied only a part of their component. The caller carries out those without an apply job. */
  readonly done: readonly Step[];
};

/** Given an approved round and its jobs so far, what happens next? A failure stops only what waits for it. */
export function applyRound(schedule: Schedule, jobs: RoundJobs, moment: ApplyMoment): ApplyingDecision {
  return new ApplyingPass(schedule, jobs, moment).decide();
}

class ApplyingPass {
  readonly #board: JobBoard;
  readonly #findings = new Findings();
  readonly #blocked = new Map<string, Blocked>();
  /** The components with an output that chose instances, inputs or providers, and then differed from its plan. */
  readonly #mispredicted: Set<string>;

  constructor(
    private readonly schedule: Schedule,
    private readonly jobs: RoundJobs,
    private readonly moment: ApplyMoment,
  ) {
    this.#board = new JobBoard(jobs);
    this.#mispredicted = new Set(
      schedule.decisive.filter((use) => !this.#matchesPlan(use)).map(({ component }) => component),
    );
  }

  decide(): ApplyingDecision {
    const { steps, deferred } = this.schedule;
    const { components } = this.#findings;
    for (const step of steps) this.#advance(step);
    for (const { component, reason } of deferred) {
      // One that is deferred in part shows how its apply goes first.
      if (!this.#blocked.has(component)) components.set(component, { component, reason, status: 'deferred' });
    }
    const unfinished = new Set([...this.#blocked.keys(), ...deferred.map(({ component }) => component)]);

    const complete = this.#blocked.size === 0 && deferred.length === 0 && this.#mispredicted.size === 0;
    const outputs = complete ? this.#findings.try(undefined, () => this.#stackOutputs()) : undefined;

    const after = new Map(steps.map((step) => [step.component, step.after]));
    const requests = this.#board.requests(chainLengths([...after.keys()], (component) => after.get(component) ?? []));
    const pending = requests.length > 0 || [...this.jobs.values()].some(isUnfinished);
    const kind = pending ? 'pending' : this.#findings.failed ? 'failed' : 'unfinished';
    return {
      requests,
      components: [...components.values()],
      diagnostics: this.#findings.diagnostics,
      done: steps.filter(({ component }) => !unfinished.has(component)),
      outcome: outputs ? { kind: 'applied', outputs: withKept(outputs, this.schedule.keptOutputs) } : { kind },
    };
  }

  #advance(step: Step): void {
    const { component, action } = step;
    const plan = this.jobs.get(jobKey('plan', component));
    const blocked = attempt(() => {
      this.#requireReady(step, plan);
      if (action === 'apply' && plan) this.#findings.report(resultOf(this.#apply(step, plan), 'applied').diagnostics);
    });
    if (blocked) this.#blocked.set(component, blocked);
    if (plan?.result?.outcome !== 'planned') return;
    if (blocked && blocked.obstacle.kind !== 'waiting') {
      this.#findings.blocked(component, blocked);
      if (this.#isInterrupted(component)) this.#findings.components.set(component, { component, status: 'cancelled' });
      return;
    }

    const started = this.#board.has(jobKey('apply', component));
    const progress: ComponentStatus = blocked ? (started ? 'applying' : 'planned') : 'applied';
    const counts = countChanges(plan.result.view.resources);
    this.#findings.components.set(component, {
      component,
      status: plan.result.changed ? progress : 'unchanged',
      counts,
    });
  }

  #isInterrupted(component: string): boolean {
    return this.jobs.get(jobKey('apply', component))?.interrupted === true;
  }

  #requireReady({ after, dependencies, uses: unplanned }: Step, plan: JobRecord | undefined): void {
    mapAll(after, (earlier) => {
      const blocked = this.#blocked.get(earlier);
      const kind = blocked?.obstacle.kind;
      if (kind === 'failed')
        throw new Blocked({
          kind: 'skipped',
          reason: `${earlier} ${this.#isInterrupted(earlier) ? 'was cancelled' : 'failed'}`,
        });
      if (kind === 'deferred') throw new Blocked({ kind, reason: `it waits for ${earlier}, which is deferred` });
      if (blocked) throw blocked;
    });
    // A removal was planned with the current outputs, not with this round's planned ones.
    const uses = plan?.spec.kind === 'plan' && plan.spec.mode === 'normal' ? plan.spec.compiled.uses : unplanned;
    if (!uses) return;
    const changedUpstream =
      uses.find((use) => !use.followsApply && !this.#matchesPlan(use))?.component ??
      dependencies.find((dependency) => this.#mispredicted.has(dependency));
    if (changedUpstream)
      throw new Blocked({ kind: 'deferred', reason: `${changedUpstream} gave another output than was planned` });
  }

  #apply({ component, dependencies }: Step, { spec, result }: JobRecord): JobRecord {
    return this.#board.finished(jobKey('apply', component), () => {
      if (spec.kind !== 'plan' || result?.outcome !== 'planned') throw new Error(`${component} has no plan`);
      const lateValues = writeLateFile(spec.compiled.uses, this.#applied);
      const compiled = { ...spec.compiled, secrets: withAppliedSecrets(spec.compiled, this.#applied) };
      const outputs = withNullTypes(spec.outputs, result.outputs);
      return { ...spec, kind: 'apply', compiled, dependencies, lateValues, outputs, partial: result.deferral && true };
    });
  }

  #stackOutputs(): readonly NamedValue[] {
    if (this.schedule.outputs) return this.schedule.outputs;
    const planned = [...this.jobs.values()].find(
      ({ spec }) => spec.kind === 'evaluate' && spec.questions[0]?.startsWith(OUTPUTS_TOPIC),
    );
    if (!planned) return [];
    const { compiled } = planned.spec;
    const asPlanned = compiled.uses.every((use) => !hasUnknown(use.output.value) && this.#matchesPlan(use));
    const job = asPlanned
      ? planned
      : this.#board.finished('evaluate applied outputs', () => ({
          kind: 'evaluate',
          questions: [],
          compiled: {
            ...compiled,
            rootModule: withAppliedValues(compiled.rootModule, compiled.uses, this.#applied),
            secrets: withAppliedSecrets(compiled, this.#applied),
          },
        }));
    const outputs = readNamedValues(readAnswer(resultOf(job, 'evaluated').outputs, 0));
    const unknown = outputs.find(({ value }) => hasUnknown(value));
    if (!unknown) return outputs;
    const detail = `Output "${unknown.name}" calls a function such as bcrypt(), which has a result only during an apply. Move that call into a component's module.`;
    throw new Blocked({
      kind: 'failed',
      diagnostics: [{ severity: 'error', summary: 'Output is never known', detail }],
    });
  }

  #matchesPlan(use: UpstreamUse): boolean {
    return matchesPlanned(use.output.value, this.#applied(use).value);
  }

  readonly #applied: AppliedValues = (use) => {
    if (readsMoment(use)) return momentValue(this.moment, use);
    const { component, output } = use;
    const result = this.jobs.get(jobKey('apply', component))?.result;
    return (result?.outcome === 'applied' && result.outputs.find(({ name }) => name === output.name)) || output;
  };
}

/** Whether an applied value is what the plan said, wherever the plan knew. */
function matchesPlanned(planned: Value, applied: Value | undefined): boolean {
  if (!applied) return false;
  if (planned.kind === 'unknown') return true;
  // State does not keep the type of a null output.
  if (planned.kind === 'null') return applied.kind === 'null';
  if (planned.kind !== applied.kind) return false;
  if (planned.kind === 'set' && !hasUnknown(planned)) return sameValue(planned, applied);
  if ('items' in planned && 'items' in applied) {
    return (
      planned.items.length === applied.items.length &&
      planned.items.every((item, index) => matchesPlanned(item, applied.items[index]))
    );
  }
  if ('entries' in planned && 'entries' in applied) {
    const entries = new Map(applied.entries);
    return (
      planned.entries.length === entries.size &&
      planned.entries.every(([key, value]) => matchesPlanned(value, entries.get(key)))
    );
  }
  return sameValue(planned, applied);
}
