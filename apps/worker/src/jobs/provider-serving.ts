import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Inject, Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { inheritedEnvironment, type ProcessContext, type Schemas } from '#engine';
import { messageOf } from '#errors';
import {
  Gateway,
  PassedValidations,
  type ProvidedProvider,
  type ProviderEnvironment,
  SchemaCache,
  schemasOf,
  type ServedProvider,
  SocketFolder,
  TypesInUse,
} from '#providers';
import { JobDirectory } from '../job-directory/job-directory.js';
import type { WorkerSettings } from '../settings.js';
import { SETTINGS } from '../tokens.js';
import { Isolation } from './isolation.js';
import { accountingOf, type Job, type PrepareOptions } from './job.js';

const RUNS_IN_MEMORY = 64;

interface ProviderSetup {
  context: ProcessContext;
  gateway?: Gateway;
  /** The addresses of the providers behind the gateway. The engine starts the others itself. */
  served: string[];
  schemas: Schemas;
  /** Those whose schemas are at hand, served or not. */
  described: ServedProvider[];
}

type DescribedProvider = ServedProvider & { isServed: boolean };

/** Decides which of a job's providers the gateway serves, and opens it for them. */
@Injectable()
export class ProviderServing {
  readonly #isOn: boolean;
  readonly #schemas: SchemaCache;
  /** By run, so that a job can affect only jobs of the same configuration and deployment. */
  readonly #validations = new LRUCache<string, PassedValidations>({
    max: RUNS_IN_MEMORY,
    memoMethod: () => new PassedValidations(),
  });

  constructor(
    @Inject(SETTINGS) { gateway, dataDir, passEnv }: WorkerSettings,
    private readonly isolation: Isolation,
  ) {
    this.#isOn = gateway === 'on';
    this.#schemas = new SchemaCache({
      directory: join(dataDir, 'providers', 'schemas'),
      environment: inheritedEnvironment(passEnv),
      inEmptyDirectory: (provider, work) => this.#inEmptyDirectory(provider, work),
    });
  }

  pruneSchemas(unusedSince: Date): Promise<void> {
    return this.#schemas.prune(unusedSince);
  }

  async setUp(job: Job, providers: ProvidedProvider[], options: PrepareOptions): Promise<ProviderSetup> {
    const described = await this.#describe(job, providers, options);
    const served = described.filter(({ isServed }) => isServed);
    const schemas = schemasOf(described);
    const resources = { providers, network: job.network, maxFileBytes: job.scratch.limit, ...accountingOf(job) };
    if (served.length === 0)
      return { context: this.isolation.contextFor(job.directory, resources), served: [], schemas, described };

    const sockets = new SocketFolder();
    job.scratch.include(sockets.path);
    const context = this.isolation.contextFor(job.directory, { ...resources, sockets });
    const log = (line: string): void => job.transcript.stderr(line, false);
    const { debugLog, ephemeral } = job.transcript;
    const environment = { context, sockets, log, debugLog, onOpened: (strings: string[]) => ephemeral.add(strings) };
    const gateway = await Gateway.open(served, environment, this.#validations.memo(job.assignment.runId));
    return { context, gateway, served: served.map(({ provider }) => provider.address), schemas, described };
  }

  /** Includes providers that the engine starts itself, since a schema says what is sensitive or write-only. */
  async #describe(
    job: Job,
    providers: ProvidedProvider[],
    { state, served }: PrepareOptions,
  ): Promise<DescribedProvider[]> {
    const distinct = new Map(providers.map((provider) => [provider.address, provider]));
    if (distinct.size === 0) return [];

    const { assignment, directory, logger } = job;
    const modules = assignment.task.rootModule.modules.map((module) => directory.fromRoot(module.directory));
    const types = new TypesInUse([directory.layout.root, ...modules], state?.resources?.map(({ type }) => type) ?? []);
    const described = [...distinct.values()].map(async (provider): Promise<DescribedProvider[]> => {
      const isWanted = served?.includes(provider.address) ?? this.#isOn;
      const schema = await this.#schemas.schemaOf(provider).catch((error: unknown) => {
        if (served && isWanted) throw cannotServeAgain(provider, error);
        logger.warn({ err: error, provider: provider.source }, 'The gateway has no schema, so the engine starts it');
      });
      if (!schema) return [];
      return [{ provider, answers: schema.cutTo(types.among(schema.types)), isServed: isWanted && schema.mayBeServed }];
    });
    return (await Promise.all(described)).flat();
  }

  async #inEmptyDirectory<Result>(
    provider: ProvidedProvider,
    work: (environment: ProviderEnvironment) => Promise<Result>,
  ): Promise<Result> {
    using sockets = new SocketFolder();
    const empty = new JobDirectory(join(sockets.path, 'job'), '.');
    empty.layout.prepare([]);
    mkdirSync(empty.scratch);
    using network = await this.isolation.leaseNetwork();
    const context = this.isolation.contextFor(empty, { providers: [provider], network, sockets });
    // Old providers put their socket there, whatever they are told.
    const environment = { ...context.environment, TMPDIR: sockets.shared };
    return await work({ context: { ...context, environment }, sockets, log: () => {} });
  }
}

function cannotServeAgain({ source }: ProvidedProvider, cause: unknown): Error {
  return new Error(
    `The plan used the provider ${source} through the gateway, and it now gives no schema. ${messageOf(cause)}`,
  );
}
