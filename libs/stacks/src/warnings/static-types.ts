import { constantString, type Attribute, type Expression } from '#hcl';
import { keyName, unwrapped } from '../loading/body.js';
import { attributeTypes, typeName } from '../validation/types.js';

/** A type as far as syntax tells it. Undefined is any type that it does not. */
export type StaticType =
  | 'string'
  | 'number'
  | 'bool'
  | { readonly kind: 'object'; readonly attributes: ReadonlyMap<string, StaticType> }
  | { readonly kind: 'tuple'; readonly items: readonly StaticType[] }
  | { readonly kind: 'map' | 'list'; readonly element: StaticType }
  | undefined;

export interface TypeScope {
  readonly locals: ReadonlyMap<string, Attribute>;
  readonly variables: ReadonlyMap<string, { readonly type?: Expression }>;
}

/** Ends cycles of locals, and chains of them that would overflow the stack. */
const MAX_DEPTH = 200;
const ARITHMETIC = new Set(['+', '-', '*', '/', '%']);
const RESULT_TYPES = new Map<string, StaticType>([
  ...['tostring', 'format', 'join', 'lower', 'upper', 'jsonencode'].map((name) => [name, 'string'] as const),
  ...['tonumber', 'length'].map((name) => [name, 'number'] as const),
  ...['tobool', 'contains', 'can'].map((name) => [name, 'bool'] as const),
]);

/** Infers the types of the expressions of one folder. */
export class StaticTypes {
  readonly #known = new Map<Expression, StaticType>();
  #depth = 0;

  constructor(private readonly scope: TypeScope) {}

  of(expression: Expression): StaticType {
    if (!this.#known.has(expression) && this.#depth < MAX_DEPTH) {
      this.#depth++;
      this.#known.set(expression, this.#infer(unwrapped(expression)));
      this.#depth--;
    }
    return this.#known.get(expression);
  }

  #infer(node: Expression): StaticType {
    switch (node.kind) {
      case 'bool':
      case 'number':
        return node.kind;
      case 'template':
        return 'string';
      case 'unary':
        return node.operator === '!' ? 'bool' : 'number';
      case 'binary':
        return ARITHMETIC.has(node.operator) ? 'number' : 'bool';
      case 'conditional':
        return this.of(node.whenTrue) === this.of(node.whenFalse) ? this.of(node.whenTrue) : undefined;
      case 'tuple':
        return { kind: 'tuple', items: node.items.map((item) => this.of(item)) };
      case 'object': {
        const entries = node.items.map(({ key, value }) => [keyName(key), this.of(value)] as const);
        const named = entries.filter((entry): entry is [string, StaticType] => entry[0] !== undefined);
        return named.length === entries.length ? { kind: 'object', attributes: new Map(named) } : undefined;
      }
      case 'attribute':
        return this.#member(node.target, node.name);
      case 'index':
        return this.#member(node.target, node.key.kind === 'number' ? node.key.value : constantString(node.key));
      case 'call':
        return node.name === 'merge'
          ? merged(node.arguments.map((each) => this.of(each)))
          : RESULT_TYPES.get(node.name);
      default:
        return undefined;
    }
  }

  #member(target: Expression, name = ''): StaticType {
    const root = target.kind === 'variable' ? target.name : undefined;
    if (root === 'var') return declared(this.scope.variables.get(name)?.type);
    if (root === 'local') {
      const local = this.scope.locals.get(name);
      return local && this.of(local.value);
    }
    const type = this.of(target);
    if (typeof type !== 'object') return undefined;
    if (type.kind === 'object') return type.attributes.get(name);
    return type.kind === 'tuple' ? type.items[Number.parseInt(name)] : type.element;
  }
}

function declared(type: Expression | undefined): StaticType {
  const name = typeName(type);
  if (name === 'string' || name === 'number' || name === 'bool') return name;
  if (type?.kind === 'call' && (name === 'map' || name === 'list'))
    return { kind: name, element: declared(type.arguments[0]) };
  const attributes = type && attributeTypes(type);
  return (
    attributes && { kind: 'object', attributes: new Map([...attributes].map(([key, each]) => [key, declared(each)])) }
  );
}

function merged(types: readonly StaticType[]): StaticType {
  const objects = types.filter((type) => typeof type === 'object' && type.kind === 'object');
  if (objects.length < types.length) return undefined;
  return { kind: 'object', attributes: new Map(objects.flatMap(({ attributes }) => [...attributes])) };
}
