import { canonicalDecimal } from './decimal.js';
import { textOf } from './source.js';
import type { Expression, ExpressionOf } from './syntax.js';
import type { Value } from './value.js';

/** The value of a string that has no interpolation or directive, in NFC as the engines hold it. */
export function constantString(expression: Expression): string | undefined {
  if (expression.kind !== 'template') return undefined;
  let text = '';
  for (const part of expression.parts) {
    if (part.kind !== 'text') return undefined;
    text += part.value;
  }
  return text.normalize('NFC');
}

/** The value of literals and of tuples and objects of them. Anything else is for the engine to compute. */
export function constantValue(expression: Expression): Value | undefined {
  switch (expression.kind) {
    case 'null':
      return { kind: 'null', type: 'dynamic' };
    case 'bool':
      return { kind: 'bool', value: expression.value };
    case 'number':
      return { kind: 'number', value: canonicalDecimal(expression.value) };
    case 'unary': {
      const { operator, operand } = expression;
      if (operator !== '-' || operand.kind !== 'number') return undefined;
      return { kind: 'number', value: canonicalDecimal(`-${operand.value}`) };
    }
    case 'template': {
      const value = constantString(expression);
      return value === undefined ? undefined : { kind: 'string', value };
    }
    case 'tuple': {
      const items = expression.items.map(constantValue);
      return items.every((item) => item !== undefined) ? { kind: 'tuple', items } : undefined;
    }
    case 'object':
      return constantObject(expression);
    default:
      return undefined;
  }
}

function constantObject(object: ExpressionOf<'object'>): Value | undefined {
  const entries = new Map<string, Value>();
  for (const item of object.items) {
    const key = constantKey(item.key);
    const value = constantValue(item.value);
    if (key === undefined || value === undefined) return undefined;
    entries.set(key, value);
  }
  return { kind: 'object', entries: [...entries] };
}

function constantKey(key: Expression): string | undefined {
  const isBareName = key.kind === 'variable' || key.kind === 'bool' || key.kind === 'null';
  return isBareName ? textOf(key).normalize('NFC') : constantString(key);
}
