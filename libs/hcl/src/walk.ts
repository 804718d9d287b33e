import type { Body, Expression, Loop, TemplatePart } from './syntax.js';

/** The names that enclosing loops bind, innermost first. */
export interface Scope {
  readonly name: string;
  readonly outer: Scope | undefined;
}

export interface Scoped {
  readonly expression: Expression;
  readonly scope: Scope | undefined;
}

/** In source order. An object key that is a bare name is left out, since it is never evaluated. */
export function childrenOf(expression: Expression): Expression[] {
  return scopedChildrenOf({ expression, scope: undefined }).map((child) => child.expression);
}

/** The expression and everything in it, parents first and in source order. */
export function* walk(expression: Expression): Iterable<Expression> {
  const pending = [expression];
  for (let next = pending.pop(); next; next = pending.pop()) {
    yield next;
    for (const child of childrenOf(next).reverse()) pending.push(child);
  }
}

export function scopedChildrenOf({ expression, scope }: Scoped): Scoped[] {
  switch (expression.kind) {
    case 'null':
    case 'bool':
    case 'number':
    case 'variable':
      return [];
    case 'template':
      return inParts(expression.parts, scope);
    case 'tuple':
      return within(scope, expression.items);
    case 'object':
      return expression.items.flatMap(({ key, value }) =>
        within(scope, key.kind === 'variable' ? [value] : [key, value]),
      );
    case 'attribute':
    case 'splat':
      return within(scope, [expression.target]);
    case 'index':
      return within(scope, [expression.target, expression.key]);
    case 'call':
      return within(scope, expression.arguments);
    case 'unary':
      return within(scope, [expression.operand]);
    case 'binary':
      return within(scope, [expression.left, expression.right]);
    case 'conditional':
      return within(scope, [expression.condition, expression.whenTrue, expression.whenFalse]);
    case 'parentheses':
      return within(scope, [expression.inner]);
    case 'for': {
      const repeated = [expression.key, expression.value, expression.condition].filter((part) => part !== undefined);
      return [{ expression: expression.collection, scope }, ...within(scopeInside(expression, scope), repeated)];
    }
  }
}

function within(scope: Scope | undefined, expressions: readonly Expression[]): Scoped[] {
  return expressions.map((expression) => ({ expression, scope }));
}

function inParts(parts: readonly TemplatePart[], scope: Scope | undefined): Scoped[] {
  return parts.flatMap((part): Scoped[] => {
    switch (part.kind) {
      case 'text':
        return [];
      case 'interpolation':
        return [{ expression: part.expression, scope }];
      case 'if':
        return [{ expression: part.condition, scope }, ...inParts([...part.whenTrue, ...part.whenFalse], scope)];
      case 'for':
        return [{ expression: part.collection, scope }, ...inParts(part.body, scopeInside(part, scope))];
    }
  });
}

function scopeInside({ keyName, valueName }: Loop, outer: Scope | undefined): Scope {
  return { name: valueName, outer: keyName === undefined ? outer : { name: keyName, outer } };
}

/** The value of each attribute, also of those in nested blocks. */
export function expressionsIn({ attributes, blocks }: Body): Expression[] {
  return [...attributes.map(({ value }) => value), ...blocks.flatMap(({ body }) => expressionsIn(body))];
}
