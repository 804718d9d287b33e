import { Blocked } from '#compiler';
import type { PlanResult } from './component-plans.js';
import type { DeploymentState } from './model.js';
import { canonicalAddress, parseResourceAddress } from './resource-address.js';

/** Takes addresses that name their components. */
export function replacementsByComponent(addresses: readonly string[]): Map<string, string[]> {
  const grouped = new Map<string, string[]>();
  for (const { component = '', resource } of addresses.flatMap((address) => parseResourceAddress(address) ?? []))
    grouped.set(component, [...(grouped.get(component) ?? []), resource]);
  return grouped;
}

/** The engines ignore an address that the configuration no longer has, and the run would look like a repair. */
export function requireReplaced(component: string, plan: PlanResult, replace: DeploymentState['replace']): PlanResult {
  const wanted = replace?.get(component);
  if (!wanted || plan.deferral) return plan;
  const created = plan.view.resources.filter(({ actions }) => actions.includes('create'));
  const addresses = new Set(created.map(({ address }) => canonicalAddress(address)));
  const missed = wanted.find((address) => !addresses.has(address));
  if (missed === undefined) return plan;
  throw nothingToReplace(component, missed);
}

/** An instance that has moved away, or has lost all its resources, gets no plan that could miss them. */
export function requireReplaceable({ replace, stored }: DeploymentState): void {
  for (const [component, [first = '']] of replace ?? []) {
    if (!stored.get(component)?.resources) throw nothingToReplace(component, first);
  }
}

function nothingToReplace(component: string, resource: string): Blocked {
  const detail = `${resource} of ${component} is in the state, but this configuration destroys it, moves it or forgets it. Leave out --replace, or apply that change first.`;
  return new Blocked({
    kind: 'failed',
    diagnostics: [{ severity: 'error', summary: 'Nothing to replace', detail, component }],
  });
}
