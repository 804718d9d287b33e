import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { ProblemError, type Diagnostic } from '#contracts';
import { readArchive } from '#sources';
import { loadConfiguration, type Configuration } from '#stacks';
import { audit } from '../audit/audit.js';
import { Database } from '../database/database.js';
import type { Configuration as ConfigurationRow } from '../database/generated/client.js';
import { newId } from '../database/new-id.js';
import { Sealer } from '../encryption/sealer.js';
import { ArchiveStore } from './archive-store.js';
import { FrozenSources, type FrozenSource } from './frozen-sources.js';
import type { ReadUpload } from './read-upload.js';

/** Counted in packed bytes. In memory a configuration takes several times that. */
const CACHE_BYTES = 128 * 2 ** 20;
const CACHE_ENTRIES = 100;

export interface StoredConfiguration {
  id: string;
  stackId: string;
  archiveId: string;
  stackDirectory: string;
  configuration: Configuration;
  warnings: Diagnostic[];
  author: string | null;
  speculative: boolean;
}

export interface Upload {
  stack: { id: string; name: string };
  directory: string;
  bytes: Uint8Array;
  author: string;
  speculative: boolean;
}

interface Entry {
  stored: StoredConfiguration;
  bytes: number;
}

@Injectable()
export class ConfigurationStore {
  readonly #cache = new LRUCache<string, Entry>({
    max: CACHE_ENTRIES,
    maxSize: CACHE_BYTES,
    // Even the largest is kept, or each step of its run would unpack it again.
    sizeCalculation: ({ bytes }) => Math.min(bytes, CACHE_BYTES / 2),
    fetchMethod: (id) => this.#open(id),
    // Otherwise a load that is evicted while in flight would fail its callers.
    ignoreFetchAbort: true,
  });

  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly archives: ArchiveStore,
  ) {}

  /** It was valid when it was stored, so errors that a later release finds in it are ignored. */
  async load(id: string): Promise<StoredConfiguration> {
    return (await this.#cache.forceFetch(id)).stored;
  }

  save(
    { stack: { id: stackId, name }, directory, bytes, author, speculative }: Upload,
    { configuration, frozen, archives }: ReadUpload,
  ): Promise<ConfigurationRow> {
    const id = newId('config');
    const archiveId = newId('archive');
    const packages = this.sealer.sealJson(placeOf(id), frozen);
    const deployments = [...configuration.deployments.deployments.keys()];
    const details = { configuration: id, sha256: createHash('sha256').update(bytes).digest('hex'), speculative };
    return this.db.$transaction(async (tx) => {
      await this.archives.write(tx, { id: archiveId, stackId }, bytes);
      for (const archive of archives) await this.archives.write(tx, { id: archive.id, stackId }, archive.bytes);
      await audit(tx, { actor: author, action: 'configuration.uploaded', stack: name, details });
      return tx.configuration.create({
        data: { id, stackId, archiveId, directory, packages, deployments, author, speculative },
      });
    });
  }

  async #open(id: string): Promise<Entry> {
    const row = await this.db.configuration.findUnique({ where: { id } });
    if (!row) throw new ProblemError('not_found', `There is no configuration ${id}.`);
    const { stackId, archiveId, directory: stackDirectory, author, speculative } = row;

    const upload = await this.archives.read(archiveId);
    const archives = new Map([[archiveId, upload]]);
    const sources = new FrozenSources();
    for (const frozen of this.sealer.openJson<FrozenSource[]>(placeOf(id), row.packages)) {
      const archive = archives.get(frozen.archiveId) ?? (await this.archives.read(frozen.archiveId));
      archives.set(frozen.archiveId, archive);
      await sources.add(frozen, archive);
    }

    const tree = (await readArchive(upload)).tree(stackDirectory);
    const { configuration, diagnostics } = loadConfiguration({ tree, resolveRemote: sources.resolve });
    const warnings = diagnostics.filter(({ severity }) => severity === 'warning');
    const bytes = [...archives.values()].reduce((sum, { length }) => sum + length, 0);
    return { stored: { id, stackId, archiveId, stackDirectory, configuration, warnings, author, speculative }, bytes };
  }
}

function placeOf(id: string): string {
  return `Configuration.packages:${id}`;
}
