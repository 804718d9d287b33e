import { constantString, parseExpression, quoteString, type Expression } from '#hcl';

export interface AddressStep {
  readonly kind: 'stack' | 'component';
  readonly name: string;
  readonly key?: string;
}

/** The way from the root stack to an instance, such as `stack.region["eu"].component.app`. */
export type Address = readonly AddressStep[];

export function formatAddress(address: Address): string {
  return address
    .map(({ kind, name, key }) => `${kind}.${name}${key === undefined ? '' : `[${quoteString(key)}]`}`)
    .join('.');
}

/** Undefined if the text is not the address of a component or stack instance. */
export function parseAddress(text: string): Address | undefined {
  const { expression } = parseExpression(text, 'address');
  return expression && stepsOf(expression);
}

function stepsOf(expression: Expression): Address | undefined {
  const key = expression.kind === 'index' ? constantString(expression.key) : undefined;
  const named = expression.kind === 'index' && key !== undefined ? expression.target : expression;
  if (named.kind !== 'attribute') return undefined;

  const { target, name } = named;
  if (target.kind !== 'variable' && target.kind !== 'attribute') return undefined;
  const kind = target.name;
  if (kind !== 'stack' && kind !== 'component') return undefined;

  const parent = target.kind === 'attribute' ? stepsOf(target.target) : [];
  if (!parent || parent.at(-1)?.kind === 'component') return undefined;
  return [...parent, key === undefined ? { kind, name } : { kind, name, key }];
}
