import { type Expression, referencesIn } from '#hcl';
import { type Address, formatAddress, parseAddress, type ProviderBlock } from '#stacks';
import { Blocked } from './blocked.js';
import { attributed } from './code.js';
import { expressionId, targetsIn } from './expressions.js';
import type { Facts } from './facts.js';
import type { Input } from './inputs.js';
import { notKnownYet, selectInstances } from './keys.js';
import type { Program } from './program.js';
import { childScope, type Scope, type Site, siteOf } from './scope.js';

export interface ProviderInstance {
  readonly block: ProviderBlock;
  readonly site: Site;
}

const HANDLE_PREFIX = 'provider configuration ';
/** What follows the prefix in every handle, and in no user's text. */
const HANDLE_START = Buffer.from('["').toString('hex');

/** The string that stands for a provider configuration when the engine evaluates an expression. */
export function providerHandle(scope: Scope, { type, name }: ProviderBlock, key: string | undefined): string {
  return (
    HANDLE_PREFIX + Buffer.from(JSON.stringify([formatAddress(scope.address), `${type}.${name}`, key])).toString('hex')
  );
}

/** Has the engine refuse a value with a provider configuration in it. To the engine that is a string like any other. */
export function refuseProviderIn(program: Program, { reference, expression }: Input, label: string): void {
  if (!program.holdsProviders) return;
  const detail = `The value for ${label} holds a provider configuration. Pass that to a component in "providers", and between stacks with the type providerconfig(NAME).`;
  const check = `[true][strcontains(jsonencode(${reference}), "${HANDLE_PREFIX}${HANDLE_START}") ? 1 : 0]`;
  program.local(
    expression,
    attributed(expression, check, { message: { summary: 'Provider given as a value', detail } }),
  );
}

/** The provider configuration that an entry of `providers` gives. */
export function chooseProvider(facts: Facts, site: Site, expression: Expression): ProviderInstance {
  const written = writtenChoice(facts, site, expression);
  if (written) return written;

  const answer = facts.answer({
    key: `provider ${expressionId(expression, site)}`,
    write: (translator) => attributed(expression, translator.value(expression, site)),
  });
  if (answer.kind === 'unknown') throw notKnownYet('the choice of provider', expression);
  const chosen = answer.kind === 'string' ? resolveHandle(answer.value, site.scope) : undefined;
  if (chosen) return chosen;
  throw Blocked.at(
    expression,
    'Invalid provider reference',
    'This must be one provider configuration, such as provider.aws.this, or provider.aws.this["KEY"] if it has for_each.',
  );
}

function writtenChoice(facts: Facts, site: Site, expression: Expression): ProviderInstance | undefined {
  const [target] = targetsIn(expression);
  const block = target?.kind === 'provider' ? site.scope.declarations.providers.get(target.name) : undefined;
  const isWhole = referencesIn(expression)[0]?.steps.at(-1)?.node === expression;
  if (!target || !block || !isWhole || target.rest.length !== (block.forEach ? 1 : 0)) return undefined;
  const { keys, picked } = selectInstances(facts, site, block, target, expression);
  return picked && keys.length === 1 ? { block, site: siteOf(site.scope, block, keys[0]) } : undefined;
}

function resolveHandle(handle: string, from: Scope): ProviderInstance | undefined {
  if (!handle.startsWith(HANDLE_PREFIX)) return undefined;
  const text = Buffer.from(handle.slice(HANDLE_PREFIX.length), 'hex').toString();
  const [address, name, key] = JSON.parse(text) as [string, string, string | null];
  const scope = scopeAt(parseAddress(address) ?? [], from);
  const block = scope?.declarations.providers.get(name);
  return scope && block && { block, site: siteOf(scope, block, key ?? undefined) };
}

/** Goes up from `from` and then down, since a removed stack's scope cannot be found from the root. */
function scopeAt(address: Address, from: Scope): Scope | undefined {
  const depth = from.address.length;
  if (formatAddress(address.slice(0, depth)) !== formatAddress(from.address)) {
    return from.caller && scopeAt(address, from.caller.site.scope);
  }
  const step = address[depth];
  if (!step) return from;
  const block = from.declarations.stacks.get(step.name);
  return block && scopeAt(address, childScope(from, block, step.key));
}
