import { Blocked, rootScope, type Facts, type Instance } from '#compiler';
import type { Diagnostic } from '#contracts';
import { formatAddress, parseAddress, type ProviderSlot } from '#stacks';
import { claimOf } from './claims.js';

export function declaredInstance(facts: Facts, component: string): Instance {
  const [address, scope] = [parseAddress(component) ?? [], rootScope(facts.configuration.root)];
  // Only the claim of a destroy comes with its instance.
  const claim = claimOf(facts, address, scope, 'live').fate === 'live' && claimOf(facts, address, scope, 'destroy');
  if (claim && 'instance' in claim) return claim.instance;
  const detail = `The configuration declares no ${component} for deployment "${facts.deployment.name}". An instance of a block with for_each has its key in brackets, as in component.app["eu"].`;
  throw new Blocked({
    kind: 'failed',
    diagnostics: [{ severity: 'error', summary: 'Unknown component instance', detail, component }],
  });
}

/** The old root module may have known a provider by an alias of its own. The engine rebinds the resources. */
export function providersToConfigure({ block }: Instance, inState: readonly ProviderSlot[]): ProviderSlot[] {
  return inState.filter(({ source, alias }) => {
    const passed = block.providers.map(({ slot }) => slot).filter((slot) => slot.source === source);
    return passed.length === 0 || passed.some((slot) => slot.alias === alias);
  });
}

/** The usual cause is a whole root module's state, pushed to a component that is only one of its children. */
export function undeclaredBlocks({ address, block }: Instance, inState: readonly string[]): Diagnostic[] {
  const declared = block.module?.blocks.map(({ type, labels }) =>
    (type === 'resource' ? labels : [type, ...labels]).join('.'),
  );
  const undeclared = inState.filter((each) => !declared?.includes(each));
  if (undeclared.length === 0) return [];
  const detail = `The module does not declare ${undeclared.slice(0, 10).join(', ')}${undeclared.length > 10 ? ' and more' : ''}. The next plan destroys what no moved or removed block accounts for. To adopt one child module alone, push again with --module and --force.`;
  return [
    {
      severity: 'warning',
      summary: 'The state has resources that the module lacks',
      detail,
      component: formatAddress(address),
    },
  ];
}
