import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { SourceFiles } from '#planner';
import { type Manifest, readManifest } from '#sources';
import { ArchiveStore } from './archive-store.js';
import type { StoredConfiguration } from './configuration-store.js';

const CACHED_FILES = 200_000;

/** The digests of a configuration's files. Archives never change, and most serve many configurations. */
@Injectable()
export class SourceManifests {
  readonly #ofConfigurations = new WeakMap<StoredConfiguration, SourceFiles>();
  readonly #ofArchives = new LRUCache<string, Manifest>({
    maxSize: CACHED_FILES,
    sizeCalculation: ({ files }) => files.length + 1,
    fetchMethod: async (id) => readManifest(await this.archives.open(id)),
    ignoreFetchAbort: true,
  });

  constructor(private readonly archives: ArchiveStore) {}

  async of(source: StoredConfiguration): Promise<SourceFiles> {
    const known = this.#ofConfigurations.get(source);
    if (known) return known;
    const packages: SourceFiles['packages'][number][] = [];
    for (const { id, name } of source.packages)
      packages.push({ name, manifest: await this.#ofArchives.forceFetch(id) });
    const upload = await this.#ofArchives.forceFetch(source.archiveId);
    const files = { upload, stackDirectory: source.stackDirectory, packages };
    this.#ofConfigurations.set(source, files);
    return files;
  }
}
