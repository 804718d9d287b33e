import type { RemoteResolver, RemoteSource, SourceTree } from '#stacks';

/** A remote source as it was fetched for one configuration. */
export interface FrozenSource {
  source: RemoteSource;
  archiveId: string;
  name: string;
  label: string;
  version?: string;
  subdirectory: string;
}

export interface FrozenPackage {
  /** Of its archive. */
  id: string;
  name: string;
  label: string;
}

export interface FailedSource {
  source: RemoteSource;
  failure: string;
}

/** The remote sources of one configuration, as `loadConfiguration` asks for them. */
export class FrozenSources {
  readonly #answers = new Map<string, ReturnType<RemoteResolver>>();
  readonly #trees = new Map<string, SourceTree>();

  readonly resolve: RemoteResolver = (source) => this.#answers.get(keyOf(source));

  constructor(private readonly openTree: (archiveId: string) => Promise<SourceTree>) {}

  async add({ source, archiveId, subdirectory, ...about }: FrozenSource): Promise<void> {
    const tree = this.#trees.get(archiveId) ?? (await this.openTree(archiveId));
    this.#trees.set(archiveId, tree);
    this.#answers.set(keyOf(source), { package: { ...about, id: archiveId, tree }, path: subdirectory });
  }

  fail({ source, failure }: FailedSource): void {
    this.#answers.set(keyOf(source), { failure });
  }
}

/** Several sources may be folders of one package. */
export function packagesOf(sources: readonly FrozenSource[]): FrozenPackage[] {
  const packages = new Map(sources.map(({ archiveId: id, name, label }) => [id, { id, name, label }]));
  return [...packages.values()].sort((a, b) => a.label.localeCompare(b.label));
}

function keyOf({ address, version }: RemoteSource): string {
  return JSON.stringify([address, version]);
}
