import { countChanges, type ComponentPlan, type NamedValue, type OutputChange, type RoundPlan } from '#contracts';
import { diffValues } from '#diff';
import { jobKey, type RoundJobs, type Schedule } from './model.js';

/** The view of a round that people approve. */
export function describeRound(
  round: number,
  { steps, deferred }: Pick<Schedule, 'steps' | 'deferred'>,
  jobs: RoundJobs,
  outputs: OutputChange[],
): RoundPlan {
  const components = steps.flatMap(({ component }): ComponentPlan[] => {
    const { spec, result } = jobs.get(jobKey('plan', component)) ?? {};
    if (spec?.kind !== 'plan' || result?.outcome !== 'planned') return [];
    const mode = spec.mode === 'destroy' || spec.mode === 'forget' ? spec.mode : 'normal';
    return [{ component, mode, changed: result.changed, ...result.view }];
  });
  return {
    round,
    changed: components.some(({ changed }) => changed) || outputs.length > 0,
    counts: countChanges(components.flatMap(({ resources }) => resources)),
    components,
    deferred: [...deferred],
    outputs,
  };
}

export function outputChanges(before: readonly NamedValue[], after: readonly NamedValue[]): OutputChange[] {
  const find = (values: readonly NamedValue[], name: string): NamedValue | undefined =>
    values.find((each) => each.name === name);
  return [...new Set([...before, ...after].map(({ name }) => name))]
    .sort()
    .map((name) => ({ name, diff: diffValues(find(before, name), find(after, name)) }))
    .filter(({ diff }) => diff.action !== 'no-op');
}
