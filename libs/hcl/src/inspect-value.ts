import { canonicalDecimal } from './decimal.js';
import type { Type, Value, ValuePath } from './value.js';

export function typeOf(value: Value): Type {
  switch (value.kind) {
    case 'null':
    case 'unknown':
      return value.type;
    case 'list':
    case 'set':
    case 'map':
      return [value.kind, value.element];
    case 'tuple':
      return ['tuple', value.items.map(typeOf)];
    case 'object':
      return ['object', Object.fromEntries(value.entries.map(([name, item]) => [name, typeOf(item)]))];
    default:
      return value.kind;
  }
}

export function hasUnknown(value: Value): boolean {
  if ('items' in value) return value.items.some(hasUnknown);
  if ('entries' in value) return value.entries.some(([, item]) => hasUnknown(item));
  return value.kind === 'unknown';
}

/** The known strings and numbers in a value, as text. */
export function textsIn(value: Value): string[] {
  if ('items' in value) return value.items.flatMap(textsIn);
  if ('entries' in value) return value.entries.flatMap(([, item]) => textsIn(item));
  return value.kind === 'string' || value.kind === 'number' ? [value.value] : [];
}

export function holdsDynamic(type: Type): boolean {
  if (typeof type === 'string') return type === 'dynamic';
  if (type[0] === 'tuple') return type[1].some(holdsDynamic);
  if (type[0] === 'object') return Object.values(type[1]).some(holdsDynamic);
  return holdsDynamic(type[1]);
}

/** Nothing if the path leads to no value, or through one that is null or unknown. */
export function valueAt(value: Value, path: ValuePath): Value | undefined {
  return path.reduce<Value | undefined>((parent, step) => parent && childAt(parent, step), value);
}

function childAt(parent: Value, step: string | number): Value | undefined {
  if (typeof step === 'number') return 'items' in parent ? parent.items[step] : undefined;
  return 'entries' in parent ? parent.entries.find(([key]) => key === step)?.[1] : undefined;
}

/** Equal in type and in content, however numbers are spelled and sets and keys are ordered. */
export function sameValue(a: Value, b: Value): boolean {
  return canonicalText(a) === canonicalText(b);
}

/** Equal for values that are the same. */
export function canonicalText(value: Value): string {
  return `${canonicalType(typeOf(value))} ${canonicalContent(value)}`;
}

function canonicalType(type: Type): string {
  if (typeof type === 'string') return type;
  if (type[0] === 'tuple') return `[${type[1].map(canonicalType).join()}]`;
  if (type[0] === 'object') return canonicalEntries(Object.entries(type[1]), canonicalType);
  return `${type[0]}(${canonicalType(type[1])})`;
}

function canonicalContent(value: Value): string {
  switch (value.kind) {
    case 'null':
    case 'unknown':
      return value.kind;
    case 'string':
    case 'bool':
      return JSON.stringify(value.value);
    case 'number':
      return canonicalDecimal(value.value);
    case 'list':
    case 'tuple':
      return `[${value.items.map(canonicalContent).join()}]`;
    case 'set':
      return `[${value.items.map(canonicalContent).sort().join()}]`;
    case 'map':
    case 'object':
      return canonicalEntries(value.entries, canonicalContent);
  }
}

function canonicalEntries<Item>(entries: [string, Item][], canonical: (item: Item) => string): string {
  const written = entries.map(([key, item]) => `${JSON.stringify(key)}:${canonical(item)}`);
  return `{${written.sort().join()}}`;
}
