import { type EngineName, REGISTRY_HOSTS, ROOT_MODULE } from '#contracts';
import { typeOf, type Value, valueFromJson, valueToJson } from '#hcl';
import type { CheckResult, State, StateResource } from '#tfstate';
import { COMPONENT_MODULE, isInComponent, isOwnOutput, plainAddress, wrapAddress } from './addresses.js';

export interface Wrapping {
  engine: EngineName;
  /** The sources of the root module's providers. */
  providerSources: string[];
  inputs?: Value;
}

/** Makes a plain state into the state of a root module that calls the component's module. */
export function wrapState(plain: State, wrapping: Wrapping): State {
  const { inputs } = wrapping;
  // A configuration in the root stays there; one that a nested module declares moves with that module.
  const provider = (address: string): string =>
    onOwnRegistry(address.startsWith('module.') ? wrapAddress(address) : address, wrapping);
  return {
    ...plain,
    outputs: {
      ...plain.outputs,
      ...(inputs && {
        [ROOT_MODULE.inputsOutput]: { value: valueToJson(inputs), type: typeOf(inputs), sensitive: true },
      }),
    },
    resources: plain.resources?.map(({ module, ...resource }) => ({
      module: module ? wrapAddress(module) : COMPONENT_MODULE,
      ...readdress(resource, provider, (dependencies) => dependencies.map(wrapAddress)),
    })),
    check_results: plain.check_results && plain.check_results.map((check) => readdressCheck(check, wrapAddress)),
  };
}

export function unwrapState(wrapped: State): { plain: State; inputs?: Value } {
  const inputs = wrapped.outputs?.[ROOT_MODULE.inputsOutput];
  const checks = wrapped.check_results?.filter(({ config_addr: address }) => isInComponent(address));
  const plain = {
    ...wrapped,
    outputs: Object.fromEntries(Object.entries(wrapped.outputs ?? {}).filter(([name]) => !isOwnOutput(name))),
    resources: wrapped.resources?.map(({ module, ...resource }) => ({
      ...(module && module !== COMPONENT_MODULE && { module: plainAddress(module) }),
      ...readdress(resource, plainAddress, (dependencies) => dependencies.filter(isInComponent).map(plainAddress)),
    })),
    check_results: checks?.length ? checks.map((check) => readdressCheck(check, plainAddress)) : null,
  };
  return { plain, inputs: inputs && valueFromJson(inputs.value, inputs.type) };
}

function readdress(
  resource: StateResource,
  provider: (address: string) => string,
  dependencies: (addresses: string[]) => string[],
): StateResource {
  return {
    ...resource,
    ...(resource.provider && { provider: provider(resource.provider) }),
    instances: resource.instances.map((instance) => ({
      ...instance,
      ...(instance.provider && { provider: provider(instance.provider) }),
      ...(instance.dependencies && { dependencies: dependencies(instance.dependencies) }),
    })),
  };
}

function readdressCheck(check: CheckResult, move: (address: string) => string): CheckResult {
  return {
    ...check,
    config_addr: move(check.config_addr),
    objects: check.objects && check.objects.map((object) => ({ ...object, object_addr: move(object.object_addr) })),
  };
}

/** A source without a host means the engine's own registry, so the other engine recorded another address for it. */
function onOwnRegistry(address: string, { engine, providerSources }: Wrapping): string {
  const other = REGISTRY_HOSTS[engine === 'terraform' ? 'opentofu' : 'terraform'];
  return address.replace(/provider\["([^/"]+)\/([^"]+)"\]/, (whole, host: string, name: string) =>
    host === other && !providerSources.includes(`${host}/${name}`)
      ? `provider["${REGISTRY_HOSTS[engine]}/${name}"]`
      : whole,
  );
}
