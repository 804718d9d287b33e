import { Decoder, ExtData } from '@msgpack/msgpack';
import type { Type, Value } from '#hcl';

// With a prefix, a key such as "__proto__" or "1" is an ordinary property.
const KEY_PREFIX = ':';

const decoder = new Decoder({
  useBigInt64: true,
  rawStrings: true,
  keyDecoder: {
    canBeCached: () => true,
    decode: (bytes, offset, length) => KEY_PREFIX + textOf(bytes.subarray(offset, offset + length)),
  },
});

/** Reads a value as plans store it. One of type `dynamic` carries its actual type. */
export function decodeValue(bytes: Uint8Array, type: Type): Value {
  return valueOf(decoder.decode(bytes), type);
}

function valueOf(packed: unknown, type: Type): Value {
  if (packed === null) return { kind: 'null', type };
  // Every extension is an unknown. What it may add (a prefix, bounds) cannot be written back as HCL.
  if (packed instanceof ExtData) return { kind: 'unknown', type };

  switch (type) {
    case 'dynamic': {
      const [actualType, inner] = packed as [Uint8Array, unknown];
      return valueOf(inner, JSON.parse(textOf(actualType)) as Type);
    }
    case 'string':
      return { kind: 'string', value: textOf(packed as Uint8Array) };
    case 'bool':
      return { kind: 'bool', value: packed === true };
    case 'number':
      return { kind: 'number', value: digitsOf(packed as number | bigint | Uint8Array) };
    default:
      return collectionOf(packed as object, type);
  }
}

function collectionOf(packed: object, type: Exclude<Type, string>): Value {
  const members = Object.entries(packed);
  const entriesOf = (typeAt: (key: string) => Type): [string, Value][] =>
    members.map(([prefixed, member]) => {
      const key = prefixed.slice(KEY_PREFIX.length);
      return [key, valueOf(member, typeAt(key))];
    });

  switch (type[0]) {
    case 'object':
      return { kind: 'object', entries: entriesOf((key) => type[1][key] ?? unexpected()) };
    case 'map':
      return { kind: 'map', element: type[1], entries: entriesOf(() => type[1]) };
    case 'tuple':
      return { kind: 'tuple', items: members.map(([, item], index) => valueOf(item, type[1][index] ?? unexpected())) };
    default:
      return { kind: type[0], element: type[1], items: members.map(([, item]) => valueOf(item, type[1])) };
  }
}

function unexpected(): never {
  throw new Error('A value in the plan does not have the type that its schema gives.');
}

/** Without an exponent, as a state has it. */
function digitsOf(packed: number | bigint | Uint8Array): string {
  if (packed instanceof Uint8Array) return textOf(packed);
  if (typeof packed === 'bigint') return String(packed);
  if (!Number.isFinite(packed)) throw new Error('An output holds an infinite number, which a state cannot record.');
  return packed.toLocaleString('en-US', { useGrouping: false, maximumSignificantDigits: 21 });
}

function textOf(bytes: Uint8Array): string {
  return Buffer.from(bytes).toString();
}
