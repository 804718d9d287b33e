import { stripVTControlCharacters } from 'node:util';
import { countChanges, type Diff, type ResourceChange, type RoundPlan, type ShownValue } from '#contracts';

type Side = string | number | ShownValue;

export const plain = (lines: readonly string[]) => stripVTControlCharacters(lines.join('\n'));

function shown(side: Side): ShownValue {
  if (typeof side === 'object') return side;
  return { kind: typeof side === 'string' ? 'string' : 'number', text: String(side) };
}

export const added = (after: Side): Diff => ({ kind: 'value', action: 'create', after: shown(after) });
export const removed = (before: Side): Diff => ({ kind: 'value', action: 'delete', before: shown(before) });
export const kept = (value: Side): Diff => ({ ...changed(value, value), action: 'no-op' });
export const changed = (before: Side, after: Side): Diff => ({
  kind: 'value',
  action: 'update',
  before: shown(before),
  after: shown(after),
});
export const list = (action: Diff['action'], items: Diff[]): Diff => ({ kind: 'list', action, items });
export const object = (action: Diff['action'], entries: Record<string, Diff>): Diff => ({
  kind: 'object',
  action,
  entries: Object.entries(entries).map(([key, diff]) => ({ key, diff })),
});

export function resource(actions: string[], diff: Diff, more: Partial<ResourceChange> = {}): ResourceChange {
  return { address: 'aws_vpc.main', mode: 'managed', type: 'aws_vpc', name: 'main', actions, diff, ...more };
}

export function planOf(resources: ResourceChange[], more: Partial<RoundPlan> = {}): RoundPlan {
  const changed = resources.length > 0;
  return {
    round: 1,
    changed,
    counts: countChanges(resources),
    components: [{ component: 'component.net', mode: 'normal', changed, resources, drift: [], outputs: [] }],
    deferred: [],
    outputs: [],
    ...more,
  };
}
