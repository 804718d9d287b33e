import type { RootModule } from '#contracts';
import { quoteString } from '#hcl';
import { BUILT_IN_PROVIDER, type ProviderRequirement, type ProviderSource } from '#stacks';

type Requirement = Pick<ProviderRequirement, 'source' | 'explicitHost' | 'version'>;

/** The providers that one generated module requires, and its local names for them. */
export class ProviderNames {
  readonly #entries = new Map<ProviderSource, { name: string; address: string; constraints: Set<string> }>();

  /** The first requirement of a source decides how its host is spelled. */
  require({ source, explicitHost, version }: Requirement): string {
    const entry = this.#entries.get(source) ?? {
      name: this.#freeName(source),
      address: explicitHost ? `${explicitHost}/${source}` : source,
      constraints: new Set<string>(),
    };
    this.#entries.set(source, entry);
    if (version !== undefined) entry.constraints.add(version);
    return entry.name;
  }

  write(): string {
    const entries = [...this.#entries.values()].map(
      ({ name, address }) => `${name} = { source = ${quoteString(address)} }\n`,
    );
    return `terraform {\nrequired_providers {\n${entries.join('')}}\n}`;
  }

  list(): RootModule['providers'] {
    return [...this.#entries.values()]
      .filter(({ address }) => address !== BUILT_IN_PROVIDER)
      .map(({ address, constraints }) => ({ source: address, constraints: [...constraints] }));
  }

  #freeName(source: ProviderSource): string {
    const type = providerType(source);
    const taken = [...this.#entries.values()].some(({ name }) => name === type);
    return taken ? `${type}-${this.#entries.size}` : type;
  }
}

export function providerType(source: ProviderSource): string {
  return source.slice(source.lastIndexOf('/') + 1);
}
