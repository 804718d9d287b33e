import { canonicalDecimal } from './decimal.js';
import { hasUnknown, holdsDynamic, typeOf } from './inspect-value.js';
import { quoteString } from './quote.js';
import type { Type, Value, ValuePath } from './value.js';

type UnknownWriter = (path: ValuePath, type: Type) => string;

const PRIMITIVE_PROTOTYPES = { string: '""', number: '0', bool: 'false', dynamic: 'null' };

/**
 * One line of HCL that gives back exactly this value and type.
 * `writeUnknown` supplies an expression for each unknown part, which is then wrapped by `writeTyped`.
 */
export function writeValue(value: Value, writeUnknown: UnknownWriter = refuseUnknown): string {
  return write(value, [], writeUnknown);
}

/** Gives an expression that is unknown while planning the type that it will have at apply. */
function writeTyped(expressionText: string, type: Type): string {
  if (holdsDynamic(type)) return expressionText;
  // While planning, the key is unknown and the result has the map's element type. At apply, the key is missing.
  return `lookup(${prototypeOf(['map', type])}, "b\${substr(timestamp(), 0, 0)}", ${expressionText})`;
}

function write(value: Value, path: ValuePath, writeUnknown: UnknownWriter): string {
  // The elements of a set have no lasting position, so no path can name one.
  if (value.kind === 'unknown' || (value.kind === 'set' && hasUnknown(value))) {
    return writeTyped(writeUnknown(path, typeOf(value)), typeOf(value));
  }
  switch (value.kind) {
    case 'string':
      return quoteString(value.value);
    case 'number':
      return canonicalDecimal(value.value);
    case 'bool':
      return String(value.value);
    case 'list':
    case 'set':
    case 'tuple': {
      const tuple = writeTuple(value.items.map((item, index) => write(item, [...path, index], writeUnknown)));
      if (value.kind === 'tuple') return tuple;
      return value.items.length > 0 ? `to${value.kind}(${tuple})` : writeEmpty(value.kind, value.element);
    }
    case 'map':
    case 'object': {
      const object = writeObject(value.entries.map(([key, item]) => [key, write(item, [...path, key], writeUnknown)]));
      if (value.kind === 'object') return object;
      return value.entries.length > 0 ? `tomap(${object})` : writeEmpty('map', value.element);
    }
    default:
      return writeNull(value.type);
  }
}

function refuseUnknown(): never {
  throw new Error('A value that is not yet known cannot be written as a literal.');
}

function writeTuple(items: string[]): string {
  return `[${items.join(', ')}]`;
}

function writeObject(entries: [string, string][]): string {
  if (entries.length === 0) return '{}';
  return `{ ${entries.map(([key, item]) => `${quoteString(key)} = ${item}`).join(', ')} }`;
}

// Expressions cannot name a type, so nulls and empty collections borrow theirs from a prototype.
function writeNull(type: Type): string {
  if (type === 'dynamic') return 'null';
  return typeof type === 'string' ? `to${type}(null)` : `(true ? null : ${prototypeOf(type)})`;
}

function writeEmpty(kind: 'list' | 'set' | 'map', element: Type): string {
  if (kind === 'map') return `(true ? {} : ${prototypeOf(['map', element])})`;
  const list = `slice(${prototypeOf(['list', element])}, 0, 0)`;
  return kind === 'set' ? `toset(${list})` : list;
}

/** Some value of this type. */
function prototypeOf(type: Type): string {
  if (typeof type === 'string') return PRIMITIVE_PROTOTYPES[type];
  switch (type[0]) {
    case 'list':
    case 'set':
      return `to${type[0]}([${prototypeOf(type[1])}])`;
    case 'map':
      return `tomap({ a = ${prototypeOf(type[1])} })`;
    case 'tuple':
      return writeTuple(type[1].map(prototypeOf));
    case 'object':
      return writeObject(Object.entries(type[1]).map(([name, attribute]) => [name, prototypeOf(attribute)]));
  }
}
