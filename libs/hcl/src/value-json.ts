import { LosslessNumber } from 'lossless-json';
import { canonicalDecimal } from './decimal.js';
import type { Type, Value } from './value.js';

/** Takes JSON as lossless-json reads it. Where the type is `dynamic`, the JSON's own shape decides. */
export function valueFromJson(json: unknown, type: Type): Value {
  if (json === null) return { kind: 'null', type };
  if (typeof json === 'string' && admits(type, 'string')) return { kind: 'string', value: json };
  if (typeof json === 'boolean' && admits(type, 'bool')) return { kind: 'bool', value: json };
  if (json instanceof LosslessNumber || typeof json === 'number') {
    if (admits(type, 'number')) return { kind: 'number', value: json.toString() };
    throw mismatch(type);
  }
  if (Array.isArray(json)) return fromArray(json, type);
  if (typeof json === 'object') return fromEntries(Object.entries(json), type);
  throw mismatch(type);
}

/** Gives what lossless-json's `stringify` takes. */
export function valueToJson(value: Value): unknown {
  switch (value.kind) {
    case 'unknown':
      throw new Error('A value that is not yet known cannot be written as JSON.');
    case 'null':
      return null;
    case 'number':
      return new LosslessNumber(canonicalDecimal(value.value));
    case 'string':
    case 'bool':
      return value.value;
    case 'list':
    case 'set':
    case 'tuple':
      return value.items.map(valueToJson);
    case 'map':
    case 'object':
      return Object.fromEntries(value.entries.map(([key, item]) => [key, valueToJson(item)]));
  }
}

function admits(type: Type, primitive: Type): boolean {
  return type === primitive || type === 'dynamic';
}

function fromArray(json: unknown[], type: Type): Value {
  if (type === 'dynamic') return { kind: 'tuple', items: json.map((item) => valueFromJson(item, type)) };
  if (typeof type === 'string') throw mismatch(type);
  if (type[0] === 'list' || type[0] === 'set') {
    const [kind, element] = type;
    return { kind, element, items: json.map((item) => valueFromJson(item, element)) };
  }
  if (type[0] !== 'tuple' || type[1].length !== json.length) throw mismatch(type);
  return { kind: 'tuple', items: type[1].map((item, index) => valueFromJson(json[index], item)) };
}

function fromEntries(json: [string, unknown][], type: Type): Value {
  const allAs = (element: Type): [string, Value][] => json.map(([key, item]) => [key, valueFromJson(item, element)]);
  if (type === 'dynamic') return { kind: 'object', entries: allAs(type) };
  if (typeof type === 'string') throw mismatch(type);
  if (type[0] === 'map') return { kind: 'map', element: type[1], entries: allAs(type[1]) };
  if (type[0] !== 'object' || Object.keys(type[1]).length !== json.length) throw mismatch(type);
  const given = new Map(json);
  const entries = Object.entries(type[1]).map(([name, item]): [string, Value] => [
    name,
    valueFromJson(given.get(name), item),
  ]);
  return { kind: 'object', entries };
}

// The JSON itself stays out of the message, since it may be sensitive.
function mismatch(type: Type): Error {
  return new Error(`A JSON value does not have its stated type, ${JSON.stringify(type)}.`);
}
