import {
  countChanges,
  countMoved,
  type Deferral,
  type Diagnostic,
  type Diff,
  type Move,
  type OutputChange,
  type PlanView,
  type RoundPlan,
} from '#contracts';
import { type Type, type Value, valueFromJson } from '#hcl';
import type { RunSetting } from './model.js';

const COUNTS = ['add', 'change', 'import', 'remove', 'move', 'forget', 'invoke', 'publish', 'defer', 'total'] as const;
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
  const deferrals = new Map(plan.deferred.map((each) => [each.component, countDeferred([each])]));
  const views = new Map(plan.components.map((each) => [each.component, [each]]));
  const moved = movedByComponent(plan.moves ?? []);
  const components = [...new Set([...views.keys(), ...moved.keys()])].map((component) => [
    component,
    summarise(views.get(component) ?? [], [], deferrals.get(component) ?? 0, moved.get(component) ?? 0),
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
      changes: summarise(
        plan.components,
        plan.published ?? [],
        countDeferred(plan.deferred),
        countMoved(plan.moves ?? []),
      ),
      component_changes: Object.fromEntries(components) as unknown,
    },
  };
  return valueFromJson(context, CONTEXT);
}

/** A component whose resources are not listed counts as one. */
function countDeferred(deferred: readonly Deferral[]): number {
  return deferred.reduce((sum, { resources = [] }) => sum + Math.max(resources.length, 1), 0);
}

/** A move counts at both of its ends, so that a rule which guards a component also sees what leaves it. */
function movedByComponent(moves: readonly Move[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const move of moves) {
    for (const component of new Set([move.from.component, move.to.component]))
      counts.set(component, (counts.get(component) ?? 0) + countMoved([move]));
  }
  return counts;
}

/**
 * Forgotten resources and withdrawn published outputs count under `remove`, so that a rule against removals stops them.
 */
function summarise(
  views: readonly PlanView[],
  published: readonly OutputChange[],
  defer: number,
  moved: number,
): Record<(typeof COUNTS)[number], number> {
  const counts = countChanges(views.flatMap(({ resources }) => resources));
  const publishing = (action: Diff['action']): number => published.filter(({ diff }) => diff.action === action).length;
  const add = counts.add + publishing('create');
  const change = counts.change + publishing('update');
  const remove = counts.remove + counts.forget + publishing('delete');
  const invoke = views.flatMap(({ invocations = [] }) => invocations).length;
  const total = add + change + counts.import + remove + invoke + moved;
  return { ...counts, add, change, remove, move: counts.move + moved, invoke, publish: published.length, defer, total };
}
