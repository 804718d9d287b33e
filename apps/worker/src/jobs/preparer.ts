import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { UsedProvider } from '#contracts';
import { linkProviders, ProviderStore } from '#providers';
import { layOutSources } from '../directory/sources.js';
import type { WorkerSettings } from '../settings.js';
import type { Job } from './job.js';

const ARCHIVE_CACHE_BYTES = 128 * 1024 * 1024;

/** Fills job directories, from caches that all jobs share. */
export class Preparer {
  private readonly providers: ProviderStore;
  private readonly archives = new LRUCache<string, Uint8Array>({
    maxSize: ARCHIVE_CACHE_BYTES,
    sizeCalculation: ({ length }) => Math.max(length, 1),
  });

  constructor({ dataDir, providerMirror, lockFile }: WorkerSettings) {
    const directory = join(dataDir, 'providers');
    this.providers = new ProviderStore({ directory, mirror: providerMirror, operatorLockFile: lockFile });
  }

  async prepare(job: Job): Promise<UsedProvider[]> {
    const { task, engine } = job.assignment;
    const provided = await this.providers.provide({
      engine: engine.name,
      requirements: task.rootModule.providers,
      lockFile: task.lockFile,
      exact: task.kind === 'apply' ? task.providers : undefined,
    });
    await layOutSources(job.directory, task, (archiveId) => this.archive(job, archiveId));
    const { root, data } = job.directory.layout;
    await linkProviders(provided, { rootDirectory: root, dataDirectory: data });
    return provided.map((provider) => UsedProvider.parse(provider));
  }

  private async archive({ api, signal }: Job, archiveId: string): Promise<Uint8Array> {
    const archive = this.archives.get(archiveId) ?? (await api.archive(archiveId, signal));
    this.archives.set(archiveId, archive);
    return archive;
  }
}
