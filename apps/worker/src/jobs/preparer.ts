import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { type EngineRelease, UsedProvider } from '#contracts';
import { Engine, type InstalledEngine, type Schemas } from '#engine';
import { AddressPolicy, withLoopback } from '#network';
import { linkProviders, ProviderStore } from '#providers';
import type { Confinement } from '../directory/site.js';
import { layOutRootModule, patchesUpload, unpackUpload } from '../directory/sources.js';
import type { SpareUploads } from '../directory/spare-uploads.js';
import { UploadStamps } from '../directory/upload-stamps.js';
import type { WorkerSettings } from '../settings.js';
import type { Job, Needs } from './job.js';
import { ProviderServing } from './provider-serving.js';

const ARCHIVE_CACHE_BYTES = 128 * 1024 * 1024;

/** Fills job directories, from caches that all jobs share. */
export class Preparer {
  private readonly providers: ProviderStore;
  private readonly serving: ProviderServing;
  private readonly stamps = new WeakMap<Job, UploadStamps | undefined>();
  private readonly archives = new LRUCache<string, Uint8Array>({
    maxSize: ARCHIVE_CACHE_BYTES,
    sizeCalculation: ({ length }) => Math.max(length, 1),
  });

  constructor(
    { dataDir, providerMirror, lockFile, passEnv, network, allowLoopback, queueUrl, gateway }: WorkerSettings,
    private readonly engines: InstalledEngine[],
    isolation: Omit<Confinement, 'passEnv'>,
    private readonly spares: SpareUploads,
  ) {
    const directory = join(dataDir, 'providers');
    const { fetch } = new AddressPolicy(allowLoopback ? withLoopback(network, queueUrl) : network);
    this.providers = new ProviderStore({ directory, mirror: providerMirror, operatorLockFile: lockFile, fetch });
    this.serving = new ProviderServing(gateway === 'on', join(directory, 'schemas'), { ...isolation, passEnv });
  }

  async prepare(
    job: Job,
    needs: Needs,
  ): Promise<{ engine: Engine; providers: UsedProvider[]; served: string[]; schemas: Schemas }> {
    const { task, engine } = job.assignment;
    const path = this.pathOf(engine);
    const provided = await this.providers.provide({
      engine: engine.name,
      requirements: task.rootModule.providers,
      lockFile: task.lockFile,
      exact: task.kind === 'apply' ? task.providers : undefined,
    });
    await this.layOutSources(job);
    const { root, data } = job.directory.layout;
    linkProviders(provided, { rootDirectory: root, dataDirectory: data });
    mkdirSync(job.directory.scratch);

    const providers = provided.map((provider) => UsedProvider.parse(provider));
    const { site, gateway, served, schemas } = await this.serving.arrange(job, provided, needs);
    const { stop, transcript } = job;
    return { engine: new Engine({ path, site, providers: gateway, stop, transcript }), providers, served, schemas };
  }

  /** Removes the packages and schemas that no job has used since then. */
  async pruneProviders(unusedSince: Date): Promise<void> {
    await this.providers.prune(unusedSince);
    await this.serving.pruneSchemas(unusedSince);
  }

  /** For a job that has succeeded. Never rejects. */
  async passOnUpload(job: Job): Promise<void> {
    const stamps = this.stamps.get(job);
    if (!stamps) return;
    await this.spares.offer(spareKey(job), job.directory, stamps, job.signal).catch((error: unknown) => {
      job.logger.debug({ err: error }, 'The next job will unpack the upload again');
    });
  }

  private async layOutSources(job: Job): Promise<void> {
    const { directory, assignment } = job;
    const { sources, rootModule } = assignment.task;
    const isPlain = !patchesUpload(directory, rootModule);
    const spare = isPlain ? await this.spares.take(spareKey(job), directory) : undefined;
    if (!spare) await unpackUpload(directory, await this.archive(job, sources.archiveId));
    await layOutRootModule(directory, rootModule, (archiveId) => this.archive(job, archiveId));
    if (isPlain) this.stamps.set(job, spare?.renew(directory) ?? UploadStamps.of(directory));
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

function spareKey({ assignment: { runId, task } }: Job): string {
  return JSON.stringify([runId, task.sources]);
}
