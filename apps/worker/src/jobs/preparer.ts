import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { type EngineRelease, UsedProvider } from '#contracts';
import { Engine, type InstalledEngine, type Sandbox } from '#engine';
import { linkProviders, ProviderStore } from '#providers';
import { siteFor } from '../directory/site.js';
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

  constructor(
    private readonly settings: WorkerSettings,
    private readonly engines: InstalledEngine[],
    private readonly sandbox: Sandbox | undefined,
  ) {
    const { dataDir, providerMirror, lockFile } = settings;
    const directory = join(dataDir, 'providers');
    this.providers = new ProviderStore({ directory, mirror: providerMirror, operatorLockFile: lockFile });
  }

  async prepare(job: Job): Promise<{ engine: Engine; providers: UsedProvider[] }> {
    const { task, engine } = job.assignment;
    const path = this.pathOf(engine);
    const provided = await this.providers.provide({
      engine: engine.name,
      requirements: task.rootModule.providers,
      lockFile: task.lockFile,
      exact: task.kind === 'apply' ? task.providers : undefined,
    });
    await layOutSources(job.directory, task, (archiveId) => this.archive(job, archiveId));
    const { root, data } = job.directory.layout;
    await linkProviders(provided, { rootDirectory: root, dataDirectory: data });
    await mkdir(job.directory.scratch);

    const packages = provided.map(({ directory }) => directory);
    const site = siteFor(job.directory, packages, { sandbox: this.sandbox, passEnv: this.settings.passEnv });
    return {
      engine: new Engine({ path, site, stop: job.stop, transcript: job.transcript }),
      providers: provided.map((provider) => UsedProvider.parse(provider)),
    };
  }

  private pathOf({ name, version }: EngineRelease): string {
    const installed = this.engines.find((engine) => engine.name === name && engine.version === version);
    if (!installed) throw new Error(`This worker does not have ${name} ${version}.`);
    return installed.path;
  }

  private async archive({ api, signal }: Job, archiveId: string): Promise<Uint8Array> {
    const archive = this.archives.get(archiveId) ?? (await api.archive(archiveId, signal));
    this.archives.set(archiveId, archive);
    return archive;
  }
}
