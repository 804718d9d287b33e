import type { LosslessNumber } from 'lossless-json';
import { quoteString, type Type } from '#hcl';
import { parseProviderSource, type ProviderSlot } from '#stacks';

export type PathStep = { type: 'get_attr'; value: string } | { type: 'index'; value: { value: unknown } };

export interface StateInstance {
  index_key?: string | number | LosslessNumber;
  deposed?: string;
  status?: string;
  /** Only on OpenTofu, for a provider with `for_each`. */
  provider?: string;
  attributes?: unknown;
  sensitive_attributes?: PathStep[][];
  dependencies?: string[];
}

export interface StateResource {
  module?: string;
  mode: string;
  type: string;
  name: string;
  provider?: string;
  instances: StateInstance[];
}

export interface CheckResult {
  config_addr: string;
  objects?: { object_addr: string }[] | null;
}

/** The parts of a state file, of format 4, that stackd reads. The others are carried along untouched. */
export interface State {
  serial: number;
  lineage: string;
  outputs?: Record<string, { value: unknown; type: Type; sensitive?: boolean }>;
  resources?: StateResource[];
  check_results?: CheckResult[] | null;
}

const PROVIDER_ADDRESS = /provider\["([^"]+)"\](?:\.([^.[]+))?$/;

/** As the engines print it. */
export function instanceAddress(resource: Omit<StateResource, 'instances'>, { index_key: key }: StateInstance): string {
  const block = [resource.module, resource.mode === 'data' && 'data', resource.type, resource.name].filter(Boolean);
  if (key === undefined) return block.join('.');
  return `${block.join('.')}[${typeof key === 'string' ? quoteString(key) : key.toString()}]`;
}

export function managedResources({ resources = [] }: State): StateResource[] {
  return resources.filter(({ mode }) => mode === 'managed');
}

/** The current objects, without deposed ones. */
export function managedObjects(state: State): { address: string; instance: StateInstance }[] {
  return managedResources(state).flatMap((resource) =>
    resource.instances
      .filter(({ deposed }) => !deposed)
      .map((instance) => ({ address: instanceAddress(resource, instance), instance })),
  );
}

export function countResources(state: State): number {
  return managedResources(state).reduce((count, { instances }) => count + instances.length, 0);
}

/** The root module's resource blocks and module calls. */
export function rootBlocksIn({ resources = [] }: State): string[] {
  const blocks = resources.map(
    ({ module = '', type, name }) => /^module\.[^.[]+/.exec(module)?.[0] ?? `${type}.${name}`,
  );
  return [...new Set(blocks)];
}

/** The provider configurations that its managed resources belong to. */
export function providersIn(state: State): ProviderSlot[] {
  const addresses = new Set(managedResources(state).flatMap(({ provider }) => provider ?? []));
  return [...addresses].flatMap((address) => slotOfProvider(address) ?? []);
}

export function slotOfProvider(address: string): ProviderSlot | undefined {
  const [, text = '', alias] = PROVIDER_ADDRESS.exec(address) ?? [];
  const source = parseProviderSource(text)?.source;
  return source ? { source, alias } : undefined;
}
