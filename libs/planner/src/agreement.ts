import { hasUnknown, sameValue, type Value } from '#hcl';

/** Whether an applied value is what the plan said, wherever the plan knew. */
export function agrees(planned: Value, applied: Value | undefined): boolean {
  if (!applied) return false;
  if (planned.kind === 'unknown') return true;
  // State does not keep the type of a null output.
  if (planned.kind === 'null') return applied.kind === 'null';
  if (planned.kind !== applied.kind) return false;
  if (planned.kind === 'set' && !hasUnknown(planned)) return sameValue(planned, applied);
  if ('items' in planned && 'items' in applied) {
    return (
      planned.items.length === applied.items.length &&
      planned.items.every((item, index) => agrees(item, applied.items[index]))
    );
  }
  if ('entries' in planned && 'entries' in applied) {
    const entries = new Map(applied.entries);
    return (
      planned.entries.length === entries.size &&
      planned.entries.every(([key, value]) => agrees(value, entries.get(key)))
    );
  }
  return sameValue(planned, applied);
}
