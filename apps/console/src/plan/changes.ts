import type { Diff, ResourceChange, RoundPlan } from '#contracts';
import type { Tone } from '../ui/status.js';

export interface Fate {
  title: string;
  tone: Tone;
  note?: string;
}

/** By the engine's list of actions. A plan is shown in this order: what loses most comes first. */
const FATES = new Map<string, Fate>([
  ['delete', { title: 'Destroy', tone: 'danger' }],
  ['delete,create', { title: 'Replace', tone: 'danger' }],
  ['create,delete', { title: 'Replace', tone: 'danger', note: 'The new one is created first.' }],
  ['create,forget', { title: 'Replace', tone: 'warning', note: 'The old one is forgotten, not destroyed.' }],
  ['forget,create', { title: 'Replace', tone: 'warning', note: 'The old one is forgotten, not destroyed.' }],
  ['forget', { title: 'Forget', tone: 'warning', note: 'It leaves the state, and is not destroyed.' }],
  ['update', { title: 'Update', tone: 'warning' }],
  ['create', { title: 'Create', tone: 'success' }],
  ['no-op', { title: 'Move', tone: 'info' }],
  ['read', { title: 'Read', tone: 'neutral' }],
]);
const ORDER = [...FATES.keys()];

export interface ListedChange {
  key: string;
  component: string;
  change: ResourceChange;
}

/** Over all components. An action that is not known here comes first of all. */
export function changesByRisk(plan: RoundPlan, list: 'resources' | 'drift' = 'resources'): ListedChange[] {
  const rank = ({ change }: ListedChange): number => ORDER.indexOf(change.actions.join());
  return plan.components
    .flatMap(({ component, [list]: changes }) =>
      changes.map((change) => ({
        key: JSON.stringify([component, change.address, change.deposed]),
        component,
        change,
      })),
    )
    .sort((a, b) => rank(a) - rank(b));
}

export function fateOf({ actions, importing }: ResourceChange): Fate {
  if (importing && actions.join() === 'no-op') return { title: 'Import', tone: 'info' };
  return FATES.get(actions.join()) ?? { title: actions.join(', '), tone: 'warning' };
}

export function driftFateOf({ actions }: ResourceChange): Fate {
  return actions.includes('delete') ? { title: 'Deleted', tone: 'danger' } : { title: 'Changed', tone: 'warning' };
}

/** The paths of the attributes that cannot be changed in place. */
export function forcingPaths(diff: Diff, path = ''): string[] {
  if (diff.forcesReplacement && path) return [path];
  if (diff.kind === 'list') return diff.items.flatMap((item) => forcingPaths(item, `${path}[*]`));
  if (diff.kind !== 'object') return [];
  return diff.entries.flatMap(({ key, diff: inner }) => forcingPaths(inner, path ? `${path}.${key}` : key));
}
