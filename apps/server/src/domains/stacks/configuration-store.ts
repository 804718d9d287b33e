import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { type Diagnostic, ProblemError } from '#contracts';
import type { Spool } from '#sources';
import type { Configuration } from '#stacks';
import {
  audit,
  type ConfigurationRow,
  Database,
  newId,
  sealedColumn,
  Sealer,
  type Transaction,
} from '../../platform/index.js';
import { ArchiveStore, lockArchives } from './archive-store.js';
import type { FetchedSources } from './fetched-sources.js';
import { type FrozenPackage, type FrozenSource, packagesOf } from './frozen-sources.js';
import { loadPacked } from './load-packed.js';
import { refuseIfRemoved } from './removed.js';

/** Counted in bytes that were parsed. In memory a configuration takes many times that. */
const CACHE_BYTES = 16 * 2 ** 20;
const CACHE_ENTRIES = 100;
const LOADS_AT_ONCE = 2;
/** Each holds a connection to the database for as long as it writes. */
const SAVES_AT_ONCE = 2;

export interface StoredConfiguration {
  id: string;
  stackId: string;
  archiveId: string;
  stackDirectory: string;
  packages: FrozenPackage[];
  /** The same for two uploads whose files and remote sources are. */
  contentKey: string;
  configuration: Configuration;
  warnings: Diagnostic[];
  author: string;
  speculative: boolean;
  /** The deployments that its author's role was for. Undefined for the whole stack. */
  authorDeployments?: string[];
}

export interface Upload {
  stack: { id: string; name: string };
  directory: string;
  archive: Spool;
  author: string;
  commit?: string;
  speculative: boolean;
  authorDeployments?: string[];
}

interface Entry {
  stored: StoredConfiguration;
  bytes: number;
}

const PACKAGES = sealedColumn('Configuration', 'packages').json<FrozenSource[]>();

@Injectable()
export class ConfigurationStore {
  readonly #loads = pLimit(LOADS_AT_ONCE);
  readonly #saves = pLimit(SAVES_AT_ONCE);
  readonly #cache = new LRUCache<string, Entry>({
    max: CACHE_ENTRIES,
    maxSize: CACHE_BYTES,
    // Even the largest is kept, or each step of its run would unpack it again.
    sizeCalculation: ({ bytes }) => Math.min(bytes + 1, CACHE_BYTES / 2),
    fetchMethod: (id) => this.#loads(() => this.#open(id)),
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

  /** Throws unless the stack has it, with its files. */
  async find(stack: Upload['stack'], id: string): Promise<ConfigurationRow> {
    const row = await this.db.configuration.findUnique({ where: { id, stackId: stack.id } });
    if (!row) throw new ProblemError('not_found', `Stack "${stack.name}" has no configuration ${id}.`);
    refuseIfRemoved(row);
    return row;
  }

  /** The id of the newest that an approver of this deployment uploaded. */
  async newestOf(stackId: string, deployment: string): Promise<string | undefined> {
    const OR = [{ authorDeployments: { isEmpty: true } }, { authorDeployments: { has: deployment } }];
    const where = { stackId, speculative: false, OR };
    return (await this.db.configuration.findFirst({ where, select: { id: true }, orderBy: { id: 'desc' } }))?.id;
  }

  save(upload: Upload, sources: FetchedSources, deployments: string[]): Promise<ConfigurationRow> {
    return this.#saves(() => this.db.$transaction((tx) => this.#insert(tx, upload, sources, deployments)));
  }

  remoteSourcesOf(row: Pick<ConfigurationRow, 'id' | 'packages'>): FrozenSource[] {
    return this.sealer.open(PACKAGES, row);
  }

  async #insert(
    tx: Transaction,
    { stack: { id: stackId, name }, directory, archive, author, commit, speculative, authorDeployments }: Upload,
    sources: FetchedSources,
    deployments: string[],
  ): Promise<ConfigurationRow> {
    await lockArchives(tx, stackId);
    const archiveId = await this.archives.write(tx, stackId, archive, archive.sha256);
    const frozen: FrozenSource[] = [];
    for (const { archiveId: digest, ...about } of sources.frozen) {
      frozen.push({ ...about, archiveId: await this.archives.write(tx, stackId, sources.archive(digest), digest) });
    }

    const id = newId('config');
    const details = { configuration: id, sha256: archive.sha256, speculative, authorDeployments };
    await audit(tx, { actor: author, action: 'configuration.uploaded', stack: name, details });
    const packages = this.sealer.seal(PACKAGES, { id }, frozen);
    const contentKey = contentKeyOf(archiveId, directory, frozen);
    return tx.configuration.create({
      data: {
        id,
        stackId,
        archiveId,
        contentKey,
        directory,
        packages,
        deployments,
        author,
        commit,
        speculative,
        authorDeployments,
      },
    });
  }

  async #open(id: string): Promise<Entry> {
    const row = await this.db.configuration.findUnique({ where: { id } });
    if (!row) throw new ProblemError('not_found', `There is no configuration ${id}.`);
    refuseIfRemoved(row);
    const { stackId, archiveId, directory: stackDirectory, contentKey, author, speculative } = row;
    const frozen = this.remoteSourcesOf(row);

    const { configuration, diagnostics, bytes } = await loadPacked({
      upload: await this.archives.open(archiveId),
      directory: stackDirectory,
      frozen,
      openArchive: (source) => this.archives.open(source),
    });
    const warnings = diagnostics.filter(({ severity }) => severity === 'warning');
    const authorDeployments = row.authorDeployments.length > 0 ? row.authorDeployments : undefined;
    const authorship = { author, speculative, authorDeployments };
    return {
      stored: {
        id,
        stackId,
        archiveId,
        stackDirectory,
        contentKey,
        packages: packagesOf(frozen),
        configuration,
        warnings,
        ...authorship,
      },
      bytes,
    };
  }
}

/** A stack stores identical archives once, so their ids stand for their content and give none of it away. */
function contentKeyOf(archiveId: string, directory: string, frozen: readonly FrozenSource[]): string {
  const sources = frozen.map((each) =>
    JSON.stringify([each.source.address, each.source.version, each.archiveId, each.subdirectory]),
  );
  return createHash('sha256')
    .update(JSON.stringify([archiveId, directory, sources.toSorted()]))
    .digest('hex');
}
