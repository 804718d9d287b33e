import { ROOT_MODULE } from '#contracts';
import { COMPONENT_MODULE, isInComponent, isOwnOutput, plainAddress } from '../addresses.js';

export interface JsonConfiguration {
  provider_config?: Record<string, ProviderConfig>;
  root_module?: Module;
}

interface ProviderConfig {
  name: string;
  full_name?: string;
  alias?: string;
  module_address?: string;
  expressions?: object;
}

interface Module {
  outputs?: Record<string, unknown>;
  variables?: Record<string, { default?: unknown }>;
  resources?: { provider_config_key?: string }[];
  actions?: { provider_config_key?: string }[];
  module_calls?: Record<string, { module?: Module; expressions?: Record<string, unknown> }>;
}

const OWN_KEY = `${COMPONENT_MODULE}:`;

/** The component's module as the root module, with the provider configurations that it uses. */
export function bareConfiguration({
  provider_config: all = {},
  root_module: root,
}: JsonConfiguration): JsonConfiguration {
  const used = new Set<string>();
  const module = withPlainKeys(root?.module_calls?.[ROOT_MODULE.call]?.module ?? {}, used);
  const outputs = Object.entries(module.outputs ?? {}).filter(([name]) => !isOwnOutput(name));

  const ofRoot = Object.entries(all)
    .filter(([, { module_address: owner }]) => owner === undefined)
    .map(([key, config]) => [key, { ...config, expressions: constantsIn(config.expressions) }] as const);
  // The module's own entry for a provider stands for the root's default configuration, which it inherits.
  const inheritedBy = ({ full_name: source }: ProviderConfig): object | undefined =>
    ofRoot.find(([, config]) => config.full_name === source && !config.alias)?.[1].expressions;
  const ofModule = Object.entries(all).flatMap(([key, config]): [string, ProviderConfig][] => {
    const { module_address: owner = '', expressions } = config;
    if (isInComponent(owner)) return [[plainKey(key), { ...config, module_address: plainAddress(owner) }]];
    if (owner !== COMPONENT_MODULE) return [];
    const own = { ...config, module_address: undefined, expressions: expressions ?? inheritedBy(config) };
    return [[plainKey(key), own]];
  });
  const configs = [...ofRoot.filter(([key]) => used.has(key)), ...ofModule];
  return {
    provider_config: configs.length > 0 ? Object.fromEntries(configs) : undefined,
    root_module: { ...module, outputs: outputs.length > 0 ? Object.fromEntries(outputs) : undefined },
  };
}

/** Adds the keys that it meets to `used`. */
function withPlainKeys(module: Module, used: Set<string>): Module {
  const rekeyed = (blocks: Module['resources']): Module['resources'] =>
    blocks?.map((block) => {
      const key = block.provider_config_key;
      if (key) used.add(key);
      return { ...block, provider_config_key: key && plainKey(key) };
    });
  const calls = Object.entries(module.module_calls ?? {}).map(
    ([name, call]) => [name, { ...call, module: call.module && withPlainKeys(call.module, used) }] as const,
  );
  return {
    ...module,
    resources: rekeyed(module.resources),
    actions: rekeyed(module.actions),
    module_calls: module.module_calls && Object.fromEntries(calls),
  };
}

function plainKey(key: string): string {
  return key.startsWith(OWN_KEY) ? key.slice(OWN_KEY.length) : plainAddress(key);
}

/** A provider's references lead to generated names, so an argument that is no constant is left as an empty expression. */
function constantsIn(expressions: object | undefined): object | undefined {
  if (!expressions || 'constant_value' in expressions) return expressions;
  if (Array.isArray(expressions)) return expressions.map(constantsIn);
  const members = Object.entries(expressions).filter(([name]) => name !== 'references');
  return Object.fromEntries(members.map(([name, member]) => [name, constantsIn(member as object)]));
}
