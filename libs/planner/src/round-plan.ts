import { locate, type SourceMap, userFilename } from '#compiler';
import {
  type ComponentPlan,
  countChanges,
  type NamedValue,
  type OutputChange,
  type PlanView,
  type RoundPlan,
} from '#contracts';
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
    return [{ component, mode, changed: result.changed, ...withUserFilenames(result.view, spec.compiled.sourceMap) }];
  });
  return {
    round,
    changed: components.some(({ changed }) => changed) || outputs.length > 0,
    counts: countChanges(components.flatMap(({ resources }) => resources)),
    components,
    deferred: [...deferred],
    outputs,
    published: [],
  };
}

function withUserFilenames(view: PlanView, sourceMap: SourceMap): PlanView {
  const { invocations = [], provisioners = [], files = [], unrecognized = [] } = view;
  return {
    ...view,
    invocations,
    provisioners: provisioners.map((each) => {
      const start = { line: each.line, column: 1 };
      const { range } = locate({ filename: each.filename, start, end: start }, sourceMap);
      return range ? { ...each, filename: range.filename, line: range.start.line } : each;
    }),
    files: files.map((each) => ({ ...each, path: userFilename(each.path, sourceMap) })),
    unrecognized,
  };
}

export function outputChanges(before: readonly NamedValue[], after: readonly NamedValue[]): OutputChange[] {
  return pairByName(before, after)
    .map(({ name, from, to }) => ({ name, diff: diffValues(from, to) }))
    .filter(({ diff }) => diff.action !== 'no-op');
}

export function pairByName(
  before: readonly NamedValue[],
  after: readonly NamedValue[],
): { name: string; from?: NamedValue; to?: NamedValue }[] {
  const find = (values: readonly NamedValue[], name: string): NamedValue | undefined =>
    values.find((each) => each.name === name);
  return [...new Set([...before, ...after].map(({ name }) => name))]
    .sort()
    .map((name) => ({ name, from: find(before, name), to: find(after, name) }));
}
