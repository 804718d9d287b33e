import { LosslessNumber } from 'lossless-json';
import type { ShownValue } from '#contracts';
import type { Value } from '#hcl';

/** A value reduced to what a diff needs. Equal values have equal fingerprints, whether sensitive or not. */
export type Shape = { fingerprint: string; unknown: boolean } & (
  | { kind: 'value'; shown: ShownValue }
  | { kind: 'object'; entries: Map<string, Shape> }
  | { kind: 'list'; items: Shape[] }
);

export function leaf(shown: ShownValue): Shape {
  const fingerprint = 'text' in shown ? shown.kind + JSON.stringify(shown.text) : shown.kind;
  return { kind: 'value', shown, fingerprint, unknown: shown.kind === 'unknown' };
}

export function objectShape(entries: [string, Shape][]): Shape {
  const sorted = entries.toSorted(([a], [b]) => (a < b ? -1 : 1));
  return {
    kind: 'object',
    entries: new Map(sorted),
    fingerprint: `{${sorted.map(([key, { fingerprint }]) => JSON.stringify(key) + fingerprint).join()}}`,
    unknown: entries.some(([, { unknown }]) => unknown),
  };
}

function listShape(items: Shape[]): Shape {
  const fingerprint = `[${items.map((item) => item.fingerprint).join()}]`;
  return { kind: 'list', items, fingerprint, unknown: items.some(({ unknown }) => unknown) };
}

export function concealed({ fingerprint, unknown }: Shape): Shape {
  return { kind: 'value', shown: { kind: 'sensitive' }, fingerprint, unknown };
}

export function shows(shape: Shape | undefined, kind: ShownValue['kind']): boolean {
  return shape?.kind === 'value' && shape.shown.kind === kind;
}

export function shapeOfValue(value: Value): Shape {
  if ('items' in value) return listShape(value.items.map(shapeOfValue));
  if ('entries' in value) return objectShape(value.entries.map(([key, entry]) => [key, shapeOfValue(entry)]));
  return leaf('value' in value ? { kind: value.kind, text: String(value.value) } : { kind: value.kind });
}

/** One side of a change in an engine's JSON plan, read by lossless-json. The masks mirror the value with `true`. */
export interface MaskedJson {
  value: unknown;
  sensitive?: unknown;
  unknown?: unknown;
}

/** Strings in `secrets` are concealed even where no mask covers them. */
export function shapeOfJson(json: MaskedJson, secrets: ReadonlySet<string>): Shape {
  const shape = plainShapeOfJson(json, secrets);
  const secret = json.sensitive === true || (typeof json.value === 'string' && secrets.has(json.value));
  return secret && !shows(shape, 'null') ? concealed(shape) : shape;
}

function plainShapeOfJson({ value, sensitive, unknown }: MaskedJson, secrets: ReadonlySet<string>): Shape {
  if (unknown === true) return leaf({ kind: 'unknown' });
  if (value === null || value === undefined) return leaf({ kind: 'null' });
  if (typeof value === 'string') return leaf({ kind: 'string', text: value });
  if (typeof value === 'boolean') return leaf({ kind: 'bool', text: String(value) });
  if (value instanceof LosslessNumber) return leaf({ kind: 'number', text: value.value });

  const child = (key: string | number): Shape =>
    shapeOfJson({ value: at(value, key), sensitive: at(sensitive, key), unknown: at(unknown, key) }, secrets);
  if (Array.isArray(value)) return listShape(value.map((_, index) => child(index)));
  // An unknown attribute is only in the mask.
  const keys = new Set([...Object.keys(value), ...Object.keys(unknown ?? {})]);
  return objectShape([...keys].map((key) => [key, child(key)]));
}

function at(container: unknown, key: string | number): unknown {
  const has = typeof container === 'object' && container !== null && Object.hasOwn(container, key);
  return has ? Reflect.get(container, key) : undefined;
}
