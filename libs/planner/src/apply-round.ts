import {
  Blocked,
  attempt,
  mapAll,
  readAnswer,
  readNamedValues,
  withAppliedSecrets,
  withAppliedValues,
  writeLateFile,
} from '#compiler';
import type { AppliedValues, UpstreamUse } from '#compiler';
import { countChanges, type ComponentStatus, type NamedValue } from '#contracts';
import { hasUnknown } from '#hcl';
import { agrees } from './agreement.js';
import { Findings } from './findings.js';
import { chainLengths } from './graph.js';
import { JobBoard, resultOf } from './job-board.js';
import { isUnfinished, jobKey, type JobRecord, type RoundJobs, type Schedule, type Step } from './model.js';
import { withNullTypes } from './null-types.js';
import type { Decision } from './plan-round.js';
import { OUTPUTS_TOPIC } from './stack-outputs.js';

export type ApplyingDecision = Decision<
  /** Something was deferred, or came out otherwise than planned, so another round follows. */
  { readonly kind: 'unfinished' } | { readonly kind: 'applied'; readonly outputs: readonly NamedValue[] }
> & {
  /** The steps that are done. Those without an apply job are the caller's to carry out. */
  readonly done: readonly Step[];
};

/** Given an approved round and its jobs so far, what happens next? A failure stops only what waits for it. */
export function applyRound(schedule: Schedule, jobs: RoundJobs): ApplyingDecision {
  return new ApplyingPass(schedule, jobs).decide();
}

class ApplyingPass {
  readonly #board: JobBoard;
  readonly #findings = new Findings();
  readonly #undone = new Map<string, Blocked>();
  /** The components with an output that decided something in the plan, and then came out otherwise. */
  readonly #misleading: Set<string>;

  constructor(
    private readonly schedule: Schedule,
    private readonly jobs: RoundJobs,
  ) {
    this.#board = new JobBoard(jobs);
    this.#misleading = new Set(schedule.decisive.filter((use) => !this.#held(use)).map(({ component }) => component));
  }

  decide(): ApplyingDecision {
    const { steps, deferred } = this.schedule;
    const { components } = this.#findings;
    for (const step of steps) this.#advance(step);
    for (const deferral of deferred) components.set(deferral.component, { ...deferral, status: 'deferred' });

    const complete = this.#undone.size === 0 && deferred.length === 0 && this.#misleading.size === 0;
    const outputs = complete ? this.#findings.try(undefined, () => this.#stackOutputs()) : undefined;

    const after = new Map(steps.map((step) => [step.component, step.after]));
    const requests = this.#board.requests(chainLengths([...after.keys()], (component) => after.get(component) ?? []));
    const pending = requests.length > 0 || [...this.jobs.values()].some(isUnfinished);
    const kind = pending ? 'pending' : this.#findings.failed ? 'failed' : 'unfinished';
    return {
      requests,
      components: [...components.values()],
      diagnostics: this.#findings.diagnostics,
      done: steps.filter(({ component }) => !this.#undone.has(component)),
      outcome: outputs ? { kind: 'applied', outputs } : { kind },
    };
  }

  #advance(step: Step): void {
    const { component, action } = step;
    const plan = this.jobs.get(jobKey('plan', component));
    const blocked = attempt(() => {
      this.#requireReady(step, plan);
      if (action === 'apply' && plan) this.#findings.report(resultOf(this.#apply(step, plan), 'applied').diagnostics);
    });
    if (blocked) this.#undone.set(component, blocked);
    if (plan?.result?.outcome !== 'planned') return;
    if (blocked && blocked.obstacle.kind !== 'waiting') return this.#findings.blocked(component, blocked);

    const started = this.#board.has(jobKey('apply', component));
    const progress: ComponentStatus = blocked ? (started ? 'applying' : 'planned') : 'applied';
    const counts = countChanges(plan.result.view.resources);
    this.#findings.components.set(component, {
      component,
      status: plan.result.changed ? progress : 'unchanged',
      counts,
    });
  }

  #requireReady({ after, dependencies }: Step, plan: JobRecord | undefined): void {
    mapAll(after, (earlier) => {
      const blocked = this.#undone.get(earlier);
      const kind = blocked?.obstacle.kind;
      if (kind === 'failed') throw new Blocked({ kind: 'skipped', reason: `${earlier} failed` });
      if (kind === 'deferred') throw new Blocked({ kind, reason: `it waits for ${earlier}, which is deferred` });
      if (blocked) throw blocked;
    });
    // A removal was planned on the stack as it stood, not on this round's plans.
    if (plan?.spec.kind !== 'plan' || plan.spec.mode !== 'normal') return;
    const surprise =
      plan.spec.compiled.uses.find((use) => !use.followsApply && !this.#held(use))?.component ??
      dependencies.find((dependency) => this.#misleading.has(dependency));
    if (surprise) throw new Blocked({ kind: 'deferred', reason: `${surprise} gave another output than was planned` });
  }

  #apply({ component, dependencies }: Step, { spec, result }: JobRecord): JobRecord {
    return this.#board.finished(jobKey('apply', component), () => {
      if (spec.kind !== 'plan' || result?.outcome !== 'planned') throw new Error(`${component} has no plan`);
      const lateValues = writeLateFile(spec.compiled.uses, this.#applied);
      const compiled = { ...spec.compiled, secrets: withAppliedSecrets(spec.compiled, this.#applied) };
      const outputs = withNullTypes(spec.outputs, result.outputs);
      return { ...spec, kind: 'apply', compiled, dependencies, lateValues, outputs };
    });
  }

  #stackOutputs(): readonly NamedValue[] {
    if (this.schedule.outputs) return this.schedule.outputs;
    const planned = [...this.jobs.values()].find(
      ({ spec }) => spec.kind === 'evaluate' && spec.questions[0]?.startsWith(OUTPUTS_TOPIC),
    );
    if (!planned) return [];
    const { compiled } = planned.spec;
    const asPlanned = compiled.uses.every((use) => !hasUnknown(use.output.value) && this.#held(use));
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
    const detail = `Output "${unknown.name}" calls a function such as timestamp() or uuid(). Move that call into a component's module.`;
    throw new Blocked({
      kind: 'failed',
      diagnostics: [{ severity: 'error', summary: 'Output is never known', detail }],
    });
  }

  #held(use: UpstreamUse): boolean {
    return agrees(use.output.value, this.#applied(use).value);
  }

  readonly #applied: AppliedValues = ({ component, output }) => {
    const result = this.jobs.get(jobKey('apply', component))?.result;
    return (result?.outcome === 'applied' && result.outputs.find(({ name }) => name === output.name)) || output;
  };
}
