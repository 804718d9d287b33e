import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { inheritedEnvironment, type State } from '#engine';
import { type ProvidedProvider, SchemaCache, type ServedProvider, SocketFolder, TypesInUse } from '#providers';
import { JobDirectory } from '../directory/job-directory.js';
import { type Confinement, siteFor } from '../directory/site.js';
import type { Job } from './job.js';

export function openSchemaCache(directory: string, confinement: Confinement): SchemaCache {
  return new SchemaCache({
    directory,
    environment: inheritedEnvironment(confinement.passEnv),
    async inNeutralPlace(provider, work) {
      using sockets = new SocketFolder();
      const empty = new JobDirectory(join(sockets.path, 'job'), '.');
      await empty.layout.prepare([]);
      await mkdir(empty.scratch);
      const site = siteFor(empty, { providers: [provider], sockets }, confinement);
      return await work({ site, sockets, log: () => {} });
    },
  });
}

/** The providers that the gateway may serve, each with its cut schema. The engine starts the others itself. */
export async function servableProviders(
  { assignment, directory, logger }: Job,
  { provided, state }: { provided: ProvidedProvider[]; state: State | undefined },
  schemas: SchemaCache,
): Promise<ServedProvider[]> {
  if (provided.length === 0) return [];
  const modules = assignment.task.rootModule.modules.map((module) => directory.fromRoot(module.directory));
  const types = new TypesInUse([directory.layout.root, ...modules], state?.resources?.map(({ type }) => type) ?? []);

  const byAddress = new Map(provided.map((provider) => [provider.address, provider]));
  const served = [...byAddress.values()].map(async (provider): Promise<ServedProvider[]> => {
    const schema = await schemas.schemaOf(provider).catch((error: unknown) => {
      logger.warn({ err: error, provider: provider.source }, 'The gateway has no schema, so the engine starts it');
    });
    return schema?.mayBeServed ? [{ provider, answers: schema.cutTo(types.among(schema.types)) }] : [];
  });
  return (await Promise.all(served)).flat();
}
