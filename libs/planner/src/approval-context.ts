import { countChanges, type ChangeCounts, type Diagnostic, type RoundPlan } from '#contracts';
import { valueFromJson, type Type, type Value } from '#hcl';
import type { RunSetting } from './model.js';

const COUNTS = ['add', 'change', 'import', 'remove', 'move', 'forget', 'defer', 'total'] as const;
const SUMMARY: Type = ['object', Object.fromEntries(COUNTS.map((name) => [name, 'number']))];
const MESSAGES: Type = ['set', ['object', { summary: 'string', detail: 'string' }]];
const PLAN: Type = [
  'object',
  {
    mode: 'string',
    applyable: 'bool',
    replans: 'number',
    deployment: ['object', { deployment_name: 'string' }],
    changes: SUMMARY,
    component_changes: ['map', SUMMARY],
  },
];
const CONTEXT: Type = [
  'object',
  { operation: 'string', success: 'bool', errors: MESSAGES, warnings: MESSAGES, plan: PLAN },
];

/** The value of `context` in an approval check. */
export function approvalContext(
  { deployment, destroy }: RunSetting,
  plan: RoundPlan,
  warnings: readonly Diagnostic[],
): Value {
  const components = plan.components.map(({ component, resources }) => [
    component,
    summarise(countChanges(resources), 0),
  ]);
  const imports = deployment.imported && plan.counts.import > 0;
  const context = {
    operation: 'plan',
    success: true,
    errors: [],
    warnings: warnings.map(({ summary, detail }) => ({ summary, detail })),
    plan: {
      mode: destroy ? 'destroy' : imports ? 'import' : 'normal',
      applyable: true,
      replans: plan.round - 1,
      deployment: { deployment_name: deployment.name },
      changes: summarise(plan.counts, plan.deferred.length),
      component_changes: Object.fromEntries(components) as unknown,
    },
  };
  return valueFromJson(context, CONTEXT);
}

/** A forgotten resource counts under `remove`, so that a rule against removals stops it too. */
function summarise(counts: ChangeCounts, defer: number): Record<(typeof COUNTS)[number], number> {
  const remove = counts.remove + counts.forget;
  return { ...counts, remove, defer, total: counts.add + counts.change + counts.import + remove };
}
