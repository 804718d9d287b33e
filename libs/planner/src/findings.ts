import { attempt, Blocked } from '#compiler';
import { type ComponentProgress, countChanges, type Diagnostic } from '#contracts';
import type { PlanResult } from './component-plans.js';
import type { JobBoard } from './job-board.js';
import { jobKey } from './model.js';

/** Collects the diagnostics and component statuses of one pass over a round. */
export class Findings {
  readonly components = new Map<string, ComponentProgress>();
  readonly #diagnostics: Diagnostic[] = [];
  waiting = false;
  failed = false;

  get diagnostics(): Diagnostic[] {
    return distinctDiagnostics(this.#diagnostics);
  }

  report(diagnostics: readonly Diagnostic[]): void {
    this.#diagnostics.push(...diagnostics);
  }

  /** Undefined if the work is blocked. The obstacle is recorded, with the component if one is given. */
  try<Result>(component: string | undefined, work: () => Result): Result | undefined {
    const result = attempt(work);
    if (!(result instanceof Blocked)) return result;
    this.blocked(component, result);
    return undefined;
  }

  /** As `try`, for a component's plan, whose status it records. */
  track(component: string, board: JobBoard, work: () => PlanResult): PlanResult | undefined {
    const { components } = this;
    const plan = this.try(component, work);
    if (plan) {
      this.report(plan.diagnostics);
      const counts = countChanges(plan.view.resources);
      if (plan.deferral && !plan.changed)
        components.set(component, { component, status: 'deferred', reason: plan.deferral.reason });
      else components.set(component, { component, status: plan.changed ? 'planned' : 'unchanged', counts });
    } else if (components.get(component)?.status === 'waiting' && board.has(jobKey('plan', component))) {
      components.set(component, { component, status: 'planning' });
    }
    return plan;
  }

  blocked(component: string | undefined, { obstacle }: Blocked): void {
    this.waiting ||= obstacle.kind === 'waiting';
    this.failed ||= obstacle.kind === 'failed' || obstacle.kind === 'skipped';
    if (obstacle.kind === 'failed') this.report(obstacle.diagnostics);
    const reason = 'reason' in obstacle ? obstacle.reason : undefined;
    if (component !== undefined) this.components.set(component, { component, status: obstacle.kind, reason });
  }
}

/**
 * One mistake in a stack file fails every job that reaches it. Duplicates are merged, and `component` is cleared if
 * they differ in it.
 */
export function distinctDiagnostics(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const distinct = new Map<string, Diagnostic>();
  for (const diagnostic of diagnostics) {
    const { severity, summary, detail, range, resource, component } = diagnostic;
    const key = JSON.stringify([severity, summary, detail, range, resource, resource && component]);
    const earlier = distinct.get(key);
    distinct.set(key, !earlier || earlier.component === component ? diagnostic : { ...earlier, component: undefined });
  }
  return [...distinct.values()];
}
