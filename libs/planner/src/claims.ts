import {
  attributed,
  Blocked,
  childScope,
  embeddedScope,
  expressionId,
  type Facts,
  type Instance,
  instanceOf,
  notKnownYet,
  type Scope,
  type Site,
  siteOf,
} from '#compiler';
import { constantString, type Expression, textOf } from '#hcl';
import { type Address, formatAddress, isLogin, type RemovedBlock } from '#stacks';
import { keysOf } from './instances.js';

/** What the configuration says of a stored instance. */
export type Claim =
  | { readonly action: 'live' }
  /** `login` if a login component has its name. */
  | { readonly action: 'unclaimed'; readonly login?: boolean }
  | { readonly action: 'destroy' | 'forget'; readonly instance: Instance };

type Action = 'live' | 'destroy' | 'forget';

/**
 * Finds the block that claims a stored address. In a destroy run or a removed stack, a block claims every instance of
 * its name, so that a `for_each` that has shrunk cannot hide any.
 */
export function claimOf(facts: Facts, address: Address, scope: Scope, action: Action): Claim {
  const step = address[scope.address.length];
  if (!step) return { action: 'unclaimed' };
  const block = (step.kind === 'stack' ? scope.declarations.stacks : scope.declarations.components).get(step.name);
  const login = block && isLogin(block);
  const declared = block && !login && (action !== 'live' || keysOf(facts, scope, block).includes(step.key));

  let claim: Claim = { action: 'unclaimed', login };
  if (declared && block.kind === 'stack') claim = claimOf(facts, address, childScope(scope, block, step.key), action);
  if (declared && block.kind === 'component')
    claim = action === 'live' ? { action } : { action, instance: instanceOf(scope, block, step.key) };

  const removals = scope.declarations.removed.flatMap((removed) => removalsOf(facts, address, scope, removed));
  const [exact, duplicate] = removals.filter((removal) => removal.exact);
  if (duplicate && duplicate.removed.from.length === exact?.removed.from.length) {
    const detail = `More than one removed block, or instance of one, names ${formatAddress(address)}. Keep one.`;
    throw Blocked.at(duplicate.removed.call.header, 'Instance is removed twice', detail);
  }
  if (claim.action === 'live' && exact) {
    const detail = `${formatAddress(address)} is still declared. Take it out of its block, or out of this one.`;
    throw Blocked.at(exact.removed.call.header, 'Cannot remove component instance', detail);
  }
  const removal = exact ?? (claim.action === 'unclaimed' ? removals[0] : undefined);
  return removal ? removalClaim(facts, address, scope, removal) : claim;
}

interface Removal {
  readonly removed: RemovedBlock;
  readonly site: Site;
  /** False if `from` leaves out a key that the address has: it then takes only instances that are not declared. */
  readonly exact: boolean;
}

function removalsOf(facts: Facts, address: Address, scope: Scope, removed: RemovedBlock): Removal[] {
  const steps = address.slice(scope.address.length);
  if (!removed.from.every(({ kind, name }, index) => steps[index]?.kind === kind && steps[index].name === name))
    return [];
  const exact = removed.from.every(({ key }, index) => key !== undefined || steps[index]?.key === undefined);
  return keysOf(facts, scope, removed.call)
    .map((key) => siteOf(scope, removed.call, key))
    .filter((site) => removed.from.every(({ key }, index) => !key || keyValue(facts, key, site) === steps[index]?.key))
    .map((site) => ({ removed, site, exact }));
}

function removalClaim(facts: Facts, address: Address, scope: Scope, { removed, site }: Removal): Claim {
  const { call, from, destroy } = removed;
  const action = destroy ? 'destroy' : 'forget';
  if (call.kind === 'component') return { action, instance: { address, block: call, site } };
  return claimOf(
    facts,
    address,
    embeddedScope(site, call, address.slice(0, scope.address.length + from.length)),
    action,
  );
}

function keyValue(facts: Facts, key: Expression, site: Site): string | undefined {
  const written = textOf(key) === 'each.key' ? site.each?.key : constantString(key);
  if (written !== undefined) return written;
  const answer = facts.answer({
    key: `removed key ${expressionId(key, site)}`,
    write: (translator) => attributed(key, `tostring(${translator.value(key, site)})`),
  });
  if (answer.kind === 'unknown') throw notKnownYet('the key in from', key);
  return answer.kind === 'string' ? answer.value : undefined;
}
