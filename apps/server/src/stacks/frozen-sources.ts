import { readArchive } from '#sources';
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

/** The remote sources of one configuration, as `loadConfiguration` asks for them. */
export class FrozenSources {
  readonly #answers = new Map<string, ReturnType<RemoteResolver>>();
  readonly #trees = new Map<string, SourceTree>();

  readonly resolve: RemoteResolver = (source) => this.#answers.get(keyOf(source));

  get size(): number {
    return this.#answers.size;
  }

  async add({ source, archiveId, subdirectory, ...about }: FrozenSource, bytes: Uint8Array): Promise<void> {
    const tree = this.#trees.get(archiveId) ?? (await readArchive(bytes)).tree('.');
    this.#trees.set(archiveId, tree);
    this.#answers.set(keyOf(source), { package: { ...about, id: archiveId, tree }, path: subdirectory });
  }

  fail(source: RemoteSource, failure: string): void {
    this.#answers.set(keyOf(source), { failure });
  }
}

function keyOf({ address, version }: RemoteSource): string {
  return JSON.stringify([address, version]);
}
