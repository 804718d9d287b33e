import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { inheritedEnvironment, type Schemas, type Site } from '#engine';
import {
  Gateway,
  PassedValidations,
  type ProvidedProvider,
  SchemaCache,
  schemasOf,
  type ServedProvider,
  SocketFolder,
  type Surroundings,
  TypesInUse,
} from '#providers';
import { JobDirectory } from '../directory/job-directory.js';
import { type Confinement, siteFor } from '../directory/site.js';
import { messageOf } from '../logger.js';
import type { Job, Needs } from './job.js';

const RUNS_IN_MEMORY = 64;

export interface Arrangement {
  site: Site;
  gateway?: Gateway;
  /** The addresses of the providers behind the gateway. The engine starts the others itself. */
  served: string[];
  schemas: Schemas;
}

type DescribedProvider = ServedProvider & { isServed: boolean };

/** Decides which of a job's providers the gateway serves, and opens it for them. */
export class ProviderServing {
  private readonly schemas: SchemaCache;
  /** By run, so that a job has a say only in what jobs of the same configuration and deployment are told. */
  private readonly validations = new LRUCache<string, PassedValidations>({
    max: RUNS_IN_MEMORY,
    memoMethod: () => new PassedValidations(),
  });

  constructor(
    private readonly isOn: boolean,
    schemaDirectory: string,
    private readonly confinement: Confinement,
  ) {
    this.schemas = new SchemaCache({
      directory: schemaDirectory,
      environment: inheritedEnvironment(confinement.passEnv),
      inNeutralPlace: (provider, work) => this.inNeutralPlace(provider, work),
    });
  }

  pruneSchemas(unusedSince: Date): Promise<void> {
    return this.schemas.prune(unusedSince);
  }

  async arrange(job: Job, providers: ProvidedProvider[], needs: Needs): Promise<Arrangement> {
    const described = await this.describe(job, providers, needs);
    const served = described.filter(({ isServed }) => isServed);
    const schemas = schemasOf(described);
    const own = { providers, network: job.network, maxFileBytes: job.scratch.limit };
    if (served.length === 0) return { site: siteFor(job.directory, own, this.confinement), served: [], schemas };

    const sockets = new SocketFolder();
    job.scratch.include(sockets.path);
    const site = siteFor(job.directory, { ...own, sockets }, this.confinement);
    const log = (line: string): void => job.transcript.stderr(line, false);
    const gateway = await Gateway.open(served, { site, sockets, log }, this.validations.memo(job.assignment.runId));
    return { site, gateway, served: served.map(({ provider }) => provider.address), schemas };
  }

  /** Also those that the engine starts itself: a schema tells what is sensitive or write-only. */
  private async describe(
    job: Job,
    providers: ProvidedProvider[],
    { state, served }: Needs,
  ): Promise<DescribedProvider[]> {
    const distinct = new Map(providers.map((provider) => [provider.address, provider]));
    if (distinct.size === 0) return [];

    const { assignment, directory, logger } = job;
    const modules = assignment.task.rootModule.modules.map((module) => directory.fromRoot(module.directory));
    const types = new TypesInUse([directory.layout.root, ...modules], state?.resources?.map(({ type }) => type) ?? []);
    const described = [...distinct.values()].map(async (provider): Promise<DescribedProvider[]> => {
      const isWanted = served?.includes(provider.address) ?? this.isOn;
      const schema = await this.schemas.schemaOf(provider).catch((error: unknown) => {
        if (served && isWanted) throw cannotServeAgain(provider, error);
        logger.warn({ err: error, provider: provider.source }, 'The gateway has no schema, so the engine starts it');
      });
      if (!schema) return [];
      return [{ provider, answers: schema.cutTo(types.among(schema.types)), isServed: isWanted && schema.mayBeServed }];
    });
    return (await Promise.all(described)).flat();
  }

  private async inNeutralPlace<Result>(
    provider: ProvidedProvider,
    work: (place: Surroundings) => Promise<Result>,
  ): Promise<Result> {
    using sockets = new SocketFolder();
    const empty = new JobDirectory(join(sockets.path, 'job'), '.');
    empty.layout.prepare([]);
    mkdirSync(empty.scratch);
    using network = await this.confinement.networks?.lease();
    const site = siteFor(empty, { providers: [provider], network, sockets }, this.confinement);
    // Old providers put their socket there, whatever they are told.
    const environment = { ...site.environment, TMPDIR: sockets.shared };
    return await work({ site: { ...site, environment }, sockets, log: () => {} });
  }
}

function cannotServeAgain({ source }: ProvidedProvider, cause: unknown): Error {
  return new Error(
    `The plan used the provider ${source} through the gateway, and it now gives no schema. ${messageOf(cause)}`,
  );
}
