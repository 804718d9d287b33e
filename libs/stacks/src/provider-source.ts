import type { ProviderRequirement, ProviderSlot, ProviderSource } from './module-model.js';

export const BUILT_IN_PROVIDER: ProviderSource = 'terraform.io/builtin/terraform';

const ENGINE_REGISTRIES = new Set(['registry.terraform.io', 'registry.opentofu.org']);
const NAME = /^[\p{L}\p{N}]([\p{L}\p{N}_-]*[\p{L}\p{N}])?$/u;
const HOST = /^[\p{L}\p{N}]([\p{L}\p{N}.-]*[\p{L}\p{N}])?(:\d+)?$/u;

/** Reads `[[HOST/]NAMESPACE/]TYPE`. Undefined if the text is no such address. */
export function parseProviderSource(text: string): Pick<ProviderRequirement, 'source' | 'explicitHost'> | undefined {
  const [type = '', namespace = 'hashicorp', host, ...surplus] = text.toLowerCase().split('/').reverse();
  if (surplus.length > 0 || !NAME.test(type) || !NAME.test(namespace)) return undefined;

  const source = `${namespace}/${type}`;
  if (host === undefined) return { source };
  if (!HOST.test(host)) return undefined;
  return ENGINE_REGISTRIES.has(host) ? { source, explicitHost: host } : { source: `${host}/${source}` };
}

/** What the engines take a local name to mean when `required_providers` gives it no source. */
export function impliedSource(localName: string): ProviderSource {
  return localName === 'terraform' ? BUILT_IN_PROVIDER : `hashicorp/${localName.toLowerCase()}`;
}

/** Equal for equal slots. */
export function slotId({ source, alias }: ProviderSlot): string {
  return `${source} ${alias ?? ''}`;
}

export function slotOf(source: ProviderSource, alias: string | undefined): ProviderSlot {
  return alias === undefined ? { source } : { source, alias };
}
