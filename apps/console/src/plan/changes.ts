import type { Diff, ResourceChange, RoundPlan } from '#contracts';
import type { Tone } from '../ui/status.js';

export interface ActionBadge {
  title: string;
  tone: Tone;
  note?: string;
}

/** By the engine's list of actions. A plan is shown in this order: the most destructive first. */
const BADGES = new Map<string, ActionBadge>([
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
const ORDER = [...BADGES.keys()];

export interface ListedChange {
  key: string;
  component: string;
  change: ResourceChange;
}

export function changeKey(component: string, { address, deposed }: { address: string; deposed?: string }): string {
  return JSON.stringify([component, address, deposed]);
}

/** Over all components. Unknown actions come first. */
export function changesByRisk(plan: RoundPlan, list: 'resources' | 'drift' = 'resources'): ListedChange[] {
  const rank = ({ change }: ListedChange): number => ORDER.indexOf(change.actions.join());
  return plan.components
    .flatMap(({ component, [list]: changes }) =>
      changes.map((change) => ({
        key: changeKey(component, change),
        component,
        change,
      })),
    )
    .sort((a, b) => rank(a) - rank(b));
}

export function badgeOf({ actions, importing }: ResourceChange): ActionBadge {
  if (importing && actions.join() === 'no-op') return { title: 'Import', tone: 'info' };
  return BADGES.get(actions.join()) ?? { title: actions.join(', '), tone: 'warning' };
}

export function driftBadgeOf({ actions }: ResourceChange): ActionBadge {
  return actions.includes('delete') ? { title: 'Deleted', tone: 'danger' } : { title: 'Changed', tone: 'warning' };
}

/** The paths of the attributes that cannot be changed in place. */
export function forcingPaths(diff: Diff, path = ''): string[] {
  if (diff.forcesReplacement && path) return [path];
  if (diff.kind === 'list') return diff.items.flatMap((item) => forcingPaths(item, `${path}[*]`));
  if (diff.kind !== 'object') return [];
  return diff.entries.flatMap(({ key, diff: inner }) => forcingPaths(inner, path ? `${path}.${key}` : key));
}
