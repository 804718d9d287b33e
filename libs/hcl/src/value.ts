/** A type as the engines write it in JSON. */
export type Type =
  | 'string'
  | 'number'
  | 'bool'
  | 'dynamic'
  | ['list' | 'set' | 'map', Type]
  | ['tuple', Type[]]
  | ['object', Record<string, Type>];

/** A value that an engine computed, with its exact type. It survives JSON unchanged. */
export type Value =
  | { kind: 'null' | 'unknown'; type: Type }
  | { kind: 'string'; value: string }
  | { kind: 'number'; value: string }
  | { kind: 'bool'; value: boolean }
  | { kind: 'list' | 'set'; element: Type; items: Value[] }
  | { kind: 'tuple'; items: Value[] }
  | { kind: 'map'; element: Type; entries: [string, Value][] }
  | { kind: 'object'; entries: [string, Value][] };

/** Keys and positions that lead into a value. */
export type ValuePath = (string | number)[];
