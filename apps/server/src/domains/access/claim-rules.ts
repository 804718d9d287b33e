import type { JWTPayload } from 'jose';
import type { Grant } from '#contracts';
import type { SignInRule } from '../../platform/index.js';

/** What every rule that matches gives. */
export function grantsFor(payload: JWTPayload, rules: readonly SignInRule[]): Grant[] {
  return rules
    .filter(({ claims }) => Object.entries(claims).every(([name, patterns]) => matches(payload[name], patterns)))
    .map(({ role, stacks, deployments, readSecrets }) => ({ role, stacks, deployments, readSecrets }));
}

/** A list, such as `groups`, matches if one of its items does. */
function matches(claim: unknown, patterns: string | string[]): boolean {
  const values = [claim].flat().filter((value) => ['string', 'number', 'boolean'].includes(typeof value));
  return [patterns].flat().some((pattern) => values.some((value) => wildcard(pattern).test(String(value))));
}

function wildcard(pattern: string): RegExp {
  const literals = pattern.split('*').map((literal) => literal.replace(/\W/g, '\\$&'));
  return new RegExp(`^${literals.join('.*')}$`, 's');
}
