import { constantString, type Attribute, type Expression, type ExpressionOf } from '#hcl';
import { keyName } from './loading/body.js';

/** The expression of each attribute of an object. */
export type ObjectShape = ReadonlyMap<string, Expression>;

type Locals = ReadonlyMap<string, Attribute>;

/** Locals that refer to each other in a cycle, or double at each step, must not hang validation. */
const MAX_STEPS = 500;

/** One large local often holds the inputs of every component. */
const literalShapes = new WeakMap<Expression, ObjectShape | undefined>();

/** An object's attributes, where syntax alone tells them: through literals, locals and `merge`. */
export function objectShape(expression: Expression, locals: Locals): ObjectShape | undefined {
  let steps = 0;

  function shapeOf(node: Expression): ObjectShape | undefined {
    if (++steps > MAX_STEPS) return undefined;
    switch (node.kind) {
      case 'parentheses':
        return shapeOf(node.inner);
      case 'object':
        return literalShape(node);
      case 'attribute':
        return memberShape(node.target, node.name);
      case 'index':
        return memberShape(node.target, constantString(node.key));
      case 'call':
        return node.name === 'merge' && !node.expandsLast ? merged(node.arguments.map(shapeOf)) : undefined;
      default:
        return undefined;
    }
  }

  function memberShape(target: Expression, name: string | undefined): ObjectShape | undefined {
    if (name === undefined) return undefined;
    const isLocal = target.kind === 'variable' && target.name === 'local';
    const member = isLocal ? locals.get(name)?.value : shapeOf(target)?.get(name);
    return member && shapeOf(member);
  }

  return shapeOf(expression);
}

function literalShape(literal: ExpressionOf<'object'>): ObjectShape | undefined {
  if (!literalShapes.has(literal)) literalShapes.set(literal, readLiteral(literal));
  return literalShapes.get(literal);
}

function readLiteral({ items }: ExpressionOf<'object'>): ObjectShape | undefined {
  const shape = new Map<string, Expression>();
  for (const { key, value } of items) {
    const name = keyName(key);
    if (name === undefined) return undefined;
    shape.set(name, value);
  }
  return shape;
}

function merged(shapes: readonly (ObjectShape | undefined)[]): ObjectShape | undefined {
  return shapes.every((shape) => shape !== undefined) ? new Map(shapes.flatMap((shape) => [...shape])) : undefined;
}
