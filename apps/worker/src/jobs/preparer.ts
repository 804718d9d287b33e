import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Inject, Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { type RootModule, UsedProvider } from '#contracts';
import { Engine } from '#engine';
import { AddressPolicy, withLoopback } from '#network';
import { linkProviders, ProviderStore, TypesInUse } from '#providers';
import { layOutRootModule, patchesUpload, unpackUpload } from '../job-directory/sources.js';
import { UploadStamps } from '../job-directory/upload-stamps.js';
import type { WorkerSettings } from '../settings.js';
import { SETTINGS } from '../tokens.js';
import { SpareUploads } from '../work-directory/spare-uploads.js';
import { InstalledEngines } from './installed-engines.js';
import type { Job, PreparedJob, PrepareOptions } from './job.js';
import { withPinsOverruled } from './overruled-pins.js';
import { ProviderServing } from './provider-serving.js';

const ARCHIVE_CACHE_BYTES = 128 * 1024 * 1024;

/** Fills job directories, from caches that all jobs share. */
@Injectable()
export class Preparer {
  readonly #providers: ProviderStore;
  readonly #archives = new LRUCache<string, Uint8Array>({
    maxSize: ARCHIVE_CACHE_BYTES,
    sizeCalculation: ({ length }) => Math.max(length, 1),
  });

  constructor(
    @Inject(SETTINGS) settings: WorkerSettings,
    private readonly engines: InstalledEngines,
    private readonly serving: ProviderServing,
    private readonly spares: SpareUploads,
  ) {
    const { dataDir, network, allowLoopback, closedPort } = settings;
    const { fetch } = new AddressPolicy(allowLoopback ? withLoopback(network, closedPort) : network);
    this.#providers = new ProviderStore({
      directory: join(dataDir, 'providers'),
      mirror: settings.providerMirror,
      operatorLockFile: settings.lockFile,
      credentials: settings.registryCredentials,
      fetch,
    });
  }

  async prepare(job: Job, options: PrepareOptions): Promise<PreparedJob> {
    const { task, engine: release } = job.assignment;
    const path = this.engines.pathOf(release);
    const provided = await this.#providers.provide({
      engine: release.name,
      requirements: task.rootModule.providers,
      lockFile: task.lockFile,
      exact: task.kind === 'apply' ? task.providers : undefined,
    });
    const uploadStamps = await this.#layOutSources(job, withPinsOverruled(job, provided));
    const { root, data } = job.directory.layout;
    linkProviders(provided, { rootDirectory: root, dataDirectory: data });
    mkdirSync(job.directory.scratch);
    await job.reserveMemory({ providers: provided, hasProvisioners: mayRunProvisioners(job) });

    const providers = provided.map((provider) => UsedProvider.parse(provider));
    const { context, gateway, served, schemas, described } = await this.serving.setUp(job, provided, options);
    const { stop, transcript } = job;
    const engine = new Engine({ path, release, context, providers: gateway, stop, transcript });
    const dispose = (): void => engine[Symbol.dispose]();
    const packages = { provided, described };
    return { ...job, engine, providers, packages, served, schemas, uploadStamps, [Symbol.dispose]: dispose };
  }

  /** Removes the packages and schemas that no job has used since then. */
  async pruneProviders(unusedSince: Date): Promise<void> {
    await this.#providers.prune(unusedSince);
    await this.serving.pruneSchemas(unusedSince);
  }

  /** For a job that has succeeded. Never rejects. */
  async offerUpload(job: PreparedJob): Promise<void> {
    if (!job.uploadStamps) return;
    await this.spares.offer(spareKey(job), job.directory, job.uploadStamps, job.signal).catch((error: unknown) => {
      job.logger.debug({ err: error }, 'The next job will unpack the upload again');
    });
  }

  async #layOutSources(job: Job, rootModule: RootModule): Promise<UploadStamps | undefined> {
    const { directory, assignment } = job;
    const { sources } = assignment.task;
    const isUnpatched = !patchesUpload(directory, rootModule);
    const spare = isUnpatched ? await this.spares.take(spareKey(job), directory) : undefined;
    if (!spare) await unpackUpload(directory, await this.#archive(job, sources.archiveId));
    await layOutRootModule(directory, rootModule, (archiveId) => this.#archive(job, archiveId));
    return isUnpatched ? (spare?.renew(directory) ?? UploadStamps.of(directory)) : undefined;
  }

  async #archive({ api, signal }: Job, archiveId: string): Promise<Uint8Array> {
    const archive = this.#archives.get(archiveId) ?? (await api.archive(archiveId, signal));
    this.#archives.set(archiveId, archive);
    return archive;
  }
}

function mayRunProvisioners({ assignment: { task }, directory }: Job): boolean {
  const modules = task.rootModule.modules.map((module) => directory.fromRoot(module.directory));
  return task.kind === 'apply' && new TypesInUse(modules, []).mentions('local-exec');
}

function spareKey({ assignment: { runId, task } }: Job): string {
  return JSON.stringify([runId, task.sources]);
}
