import type { PlanView, ResourceChange } from '#contracts';
import { instanceAddress, managedResources, type State, type StateInstance, type StateResource } from '#tfstate';
import { plainAddress } from './addresses.js';
import { providerIn } from './plan/resource-schema.js';

interface StoredObject {
  address: string;
  resource: StateResource;
  instance: StateInstance;
}

export function objectsWithDeposed(state: State | undefined): StoredObject[] {
  return (state ? managedResources(state) : []).flatMap((resource) =>
    resource.instances.map((instance) => ({ address: instanceAddress(resource, instance), resource, instance })),
  );
}

export function viewOfForgetting(plain: State | undefined): PlanView {
  return { resources: objectsWithDeposed(plain).map(forgotten), drift: [], outputs: [] };
}

/** What `show -json` would give for forgetting a whole state, which takes no engine. As in the view, no attributes. */
export function jsonOfForgetting(plain: State | undefined, engineVersion: string): object {
  const changes = objectsWithDeposed(plain).map(({ address, resource, instance }) => ({
    address,
    module_address: resource.module,
    mode: resource.mode,
    type: resource.type,
    name: resource.name,
    index: instance.index_key,
    deposed: instance.deposed,
    provider_name: providerIn(resource.provider ?? instance.provider),
    change: { actions: ['forget'], before: {}, after: null, after_unknown: {} },
  }));
  return {
    format_version: '1.2',
    terraform_version: engineVersion,
    planned_values: { root_module: {} },
    resource_changes: changes,
    configuration: { root_module: {} },
  };
}

/** The objects that a refresh did not find, as when a provider looks in the wrong account. Either state may be wrapped. */
export function lostInRefresh(before: State, refreshed: State): ResourceChange[] {
  const keyOf = ({ address, instance }: StoredObject): string => `${plainAddress(address)} ${instance.deposed}`;
  const found = new Set(objectsWithDeposed(refreshed).map(keyOf));
  return objectsWithDeposed(before)
    .filter((object) => !found.has(keyOf(object)))
    .map((object) => ({ ...forgotten(object), reason: 'forget_because_not_found' }));
}

/** A state has no schema to tell what is sensitive, so this shows no attributes. */
function forgotten({ address, resource: { type, name }, instance: { deposed } }: StoredObject): ResourceChange {
  const diff: ResourceChange['diff'] = { kind: 'object', action: 'no-op', entries: [] };
  return { address: plainAddress(address), mode: 'managed', type, name, actions: ['forget'], deposed, diff };
}

export function emptiedState(plain: State): State {
  return { ...plain, serial: plain.serial + 1, outputs: {}, resources: [], check_results: null };
}
