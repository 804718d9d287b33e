import { isDeepStrictEqual } from 'node:util';
import { isLosslessNumber } from 'lossless-json';
import type { JsonChange } from './plan-json.js';

/**
 * Providers store null for an argument that was left out, and at their first refresh read it back as "", [] or {}.
 * The engine calls that drift, although nothing has happened to the object.
 */
export function onlyFillsBlanks({ actions, before, after }: JsonChange): boolean {
  return actions.join() === 'update' && sameButForBlanks(before, after);
}

function sameButForBlanks(before: unknown, after: unknown): boolean {
  if (before === null || before === undefined) return isBlank(after);
  if (!isCollection(before) || !isCollection(after)) return isDeepStrictEqual(before, after);
  // A map that gains a key has changed, even if the key's value is blank.
  const keys = Object.keys(before);
  return isDeepStrictEqual(keys, Object.keys(after)) && keys.every((key) => sameButForBlanks(before[key], after[key]));
}

export function isBlank(value: unknown): boolean {
  if (isLosslessNumber(value)) return value.value === '0';
  return isCollection(value) ? Object.keys(value).length === 0 : !value;
}

function isCollection(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !isLosslessNumber(value);
}
