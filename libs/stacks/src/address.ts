import { constantString, parseExpression, quoteString } from '#hcl';
import { stepsOf } from './address-steps.js';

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
  const steps = expression && stepsOf(expression);
  if (!steps || steps.some(({ key }) => key && constantString(key) === undefined)) return undefined;
  return steps.map(({ kind, name, key }) => (key ? { kind, name, key: constantString(key) } : { kind, name }));
}
