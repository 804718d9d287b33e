import { type Expression, walk } from '#hcl';
import { unwrapped } from '#stacks';

const NEVER_NULL = new Set<Expression['kind']>([
  'bool',
  'number',
  'template',
  'tuple',
  'object',
  'for',
  'unary',
  'binary',
]);

/** False where syntax rules it out. */
export function mayBeNull(expression: Expression): boolean {
  return !NEVER_NULL.has(unwrapped(expression).kind);
}

/** Whether a null input gives way to another value. A default has no references, so it is null only if it says so. */
export function replacesNull({ default: fallback }: { readonly default?: Expression }): boolean {
  if (!fallback) return false;
  return !mayBeNull(fallback) || ![...walk(fallback)].some(({ kind }) => kind === 'null');
}
