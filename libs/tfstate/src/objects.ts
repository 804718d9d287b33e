import type { ProviderSlot } from '#stacks';
import { instanceAddress, slotOfProvider, type State, type StateInstance, type StateResource } from './state.js';

/** One instance of a resource, or a deposed object of one. */
export interface StateObject {
  readonly resource: Omit<StateResource, 'instances'>;
  readonly instance: StateInstance;
}

export function objectsOf({ resources = [] }: State): StateObject[] {
  return resources.flatMap(({ instances, ...resource }) => instances.map((instance) => ({ resource, instance })));
}

/** The state with these objects in place of its own. The first object of a resource decides its provider. */
export function withObjects(state: State, objects: readonly StateObject[]): State {
  const resources = new Map<string, StateResource>();
  for (const { resource, instance } of objects) {
    const address = instanceAddress(resource, {});
    const entry = resources.get(address) ?? { ...resource, instances: [] };
    entry.instances.push(instance);
    resources.set(address, entry);
  }
  // The results name objects by their addresses. The next plan checks them again.
  return { ...state, resources: [...resources.values()], check_results: null };
}

/** The address without keys, by which other objects list this one among their dependencies. */
export function blockAddress({ resource }: StateObject): string {
  return instanceAddress(resource, {}).replace(/\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g, '');
}

/** The address of another configuration of the same provider. The slot of another provider changes nothing. */
export function withSlot(provider: string, { source, alias }: ProviderSlot): string {
  if (slotOfProvider(provider)?.source !== source) return provider;
  const bare = provider.slice(provider.lastIndexOf('provider["'), provider.lastIndexOf(']') + 1);
  return alias === undefined ? bare : `${bare}.${alias}`;
}
