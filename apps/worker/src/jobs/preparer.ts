import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { type EngineRelease, UsedProvider } from '#contracts';
import { Engine, type InstalledEngine, type Sandbox, type Site } from '#engine';
import {
  Gateway,
  linkProviders,
  type ProvidedProvider,
  ProviderStore,
  type SchemaCache,
  type ServedProvider,
  SocketFolder,
} from '#providers';
import { type Confinement, siteFor } from '../directory/site.js';
import { layOutSources } from '../directory/sources.js';
import type { WorkerSettings } from '../settings.js';
import type { Job, Needs } from './job.js';
import { openSchemaCache, servableProviders } from './provider-serving.js';

const ARCHIVE_CACHE_BYTES = 128 * 1024 * 1024;

/** Fills job directories, from caches that all jobs share. */
export class Preparer {
  private readonly providers: ProviderStore;
  private readonly confinement: Confinement;
  private readonly schemas: SchemaCache;
  private readonly archives = new LRUCache<string, Uint8Array>({
    maxSize: ARCHIVE_CACHE_BYTES,
    sizeCalculation: ({ length }) => Math.max(length, 1),
  });

  constructor(
    { dataDir, providerMirror, lockFile, passEnv }: WorkerSettings,
    private readonly engines: InstalledEngine[],
    sandbox: Sandbox | undefined,
  ) {
    const directory = join(dataDir, 'providers');
    this.providers = new ProviderStore({ directory, mirror: providerMirror, operatorLockFile: lockFile });
    this.confinement = { sandbox, passEnv };
    this.schemas = openSchemaCache(join(directory, 'schemas'), this.confinement);
  }

  async prepare(
    job: Job,
    { state, gateway = job.gateway }: Needs,
  ): Promise<{ engine: Engine; providers: UsedProvider[] }> {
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

    const served = gateway ? await servableProviders(job, { provided, state }, this.schemas) : [];
    const { stop, transcript } = job;
    return {
      engine: new Engine({ path, stop, transcript, ...(await this.surround(job, provided, served)) }),
      providers: provided.map((provider) => UsedProvider.parse(provider)),
    };
  }

  private async surround(
    { directory, transcript }: Job,
    providers: ProvidedProvider[],
    served: ServedProvider[],
  ): Promise<{ site: Site; providers?: Gateway }> {
    if (served.length === 0) return { site: siteFor(directory, { providers }, this.confinement) };
    const sockets = new SocketFolder();
    const site = siteFor(directory, { providers, sockets }, this.confinement);
    const log = (line: string): void => transcript.stderr(line, false);
    return { site, providers: await Gateway.open(served, { site, sockets, log }) };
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
