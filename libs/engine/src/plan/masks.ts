import { LosslessNumber } from 'lossless-json';
import { hasUnknown, type Value } from '#hcl';
import { EVERY_ELEMENT, type MarkedPath } from './resource-schema.js';

/** As `show -json` has a value: with null for what is unknown. */
export function knownJson(value: Value): unknown {
  if (value.kind === 'number') return new LosslessNumber(value.value);
  return 'value' in value ? value.value : (mapMembers(value, knownJson) ?? null);
}

export function unknownMask(value: Value): unknown {
  return hasUnknown(value) && (mapMembers(value, unknownMask) ?? true);
}

export function sensitiveMask(value: Value, paths: readonly MarkedPath[]): unknown {
  if (paths.length === 0) return false;
  if (paths.some((path) => path.length === 0)) return true;
  // Terraform then conceals the whole set, and OpenTofu only that part.
  if (value.kind === 'set' && value.items.length > 0) throw new Error('A part of a set is sensitive.');
  const within = (key: string): MarkedPath[] =>
    paths.filter(([step]) => step === key || step === EVERY_ELEMENT).map((path) => path.slice(1));
  return mapMembers(value, (member, key) => sensitiveMask(member, within(key))) ?? false;
}

/** Undefined for a value that has no members. */
function mapMembers(value: Value, map: (member: Value, key: string) => unknown): object | undefined {
  if ('items' in value) return value.items.map((item, index) => map(item, String(index)));
  return 'entries' in value ? Object.fromEntries(value.entries.map(([key, item]) => [key, map(item, key)])) : undefined;
}

export function masksAnything(mask: unknown): boolean {
  return mask === true || Object.values(mask ?? {}).some(masksAnything);
}
