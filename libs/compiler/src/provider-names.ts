import type { RootModule } from '#contracts';
import { quoteString } from '#hcl';
import { BUILT_IN_PROVIDER, type ProviderRequirement, type ProviderSource } from '#stacks';

type Requirement = Pick<ProviderRequirement, 'source' | 'explicitHost' | 'version'>;

type Pin = NonNullable<RootModule['providers'][number]['pins']>[number];

interface Entry {
  readonly name: string;
  readonly address: string;
  readonly constraints: Set<string>;
  readonly pins: Pin[];
}

/** The providers that one generated module requires, and its local names for them. */
export class ProviderNames {
  readonly #entries = new Map<ProviderSource, Entry>();

  /** The first requirement of a source decides how its host is spelled. */
  require({ source, explicitHost, version }: Requirement): string {
    const entry = this.#entries.get(source) ?? {
      name: this.#freeName(source),
      address: writtenSource({ source, explicitHost }),
      constraints: new Set<string>(),
      pins: [],
    };
    this.#entries.set(source, entry);
    if (version !== undefined) entry.constraints.add(version);
    return entry.name;
  }

  /** For a provider that is required already. */
  pin(source: ProviderSource, pin: Pin): void {
    const pins = this.#entries.get(source)?.pins;
    // Each instance of a login component brings the same module.
    if (!pins?.some(({ override }) => override.path === pin.override.path)) pins?.push(pin);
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
      .map(({ address, constraints, pins }) => ({ source: address, constraints: [...constraints], pins }));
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

export function writtenSource({ source, explicitHost }: Requirement): string {
  return explicitHost ? `${explicitHost}/${source}` : source;
}
