import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { LRUCache } from 'lru-cache';
import type { ProvidedProvider } from '../provider-store.js';
import { removeOlder, touch } from '../store-files.js';
import { call, STATUS } from './grpc.js';
import { PROTOCOLS } from './protocol.js';
import { ProviderProcess, type ProviderEnvironment } from './provider-process.js';
import { type Answers, ProviderSchema } from './schema.js';

const SCHEMAS_IN_MEMORY = 16;
const ANSWER_LIMIT_MS = 120_000;

export interface SchemaCacheOptions {
  directory: string;
  /** What every job's environment has. A provider's schema can depend on it: a variable makes an argument optional. */
  environment: Record<string, string>;
  /** Runs `work` away from any job's files, so that no job can affect the schema that later jobs get. */
  inEmptyDirectory<Result>(
    provider: ProvidedProvider,
    work: (environment: ProviderEnvironment) => Promise<Result>,
  ): Promise<Result>;
}

/** Each package's schema, asked for once and kept on disk. */
export class SchemaCache {
  readonly #schemas = new LRUCache<string, Promise<ProviderSchema>>({ max: SCHEMAS_IN_MEMORY });

  constructor(private readonly options: SchemaCacheOptions) {}

  /** Rejects if the provider gives no clean answer. The next call then asks again. */
  schemaOf(provider: ProvidedProvider): Promise<ProviderSchema> {
    // If this fails, the file may be pruned and the schema fetched again.
    touch(this.#fileOf(provider)).catch(() => {});
    let schema = this.#schemas.get(provider.hash);
    if (!schema) {
      this.#schemas.set(provider.hash, (schema = this.#load(provider)));
      schema.catch(() => this.#schemas.delete(provider.hash));
    }
    return schema;
  }

  prune(unusedSince: Date): Promise<void> {
    return removeOlder(this.options.directory, unusedSince);
  }

  #fileOf(provider: ProvidedProvider): string {
    const { directory, environment } = this.options;
    const key = JSON.stringify([provider.hash, Object.entries(environment).sort(([a], [b]) => (a < b ? -1 : 1))]);
    return path.join(directory, createHash('sha256').update(key).digest('hex'));
  }

  async #load(provider: ProvidedProvider): Promise<ProviderSchema> {
    const file = this.#fileOf(provider);
    try {
      return new ProviderSchema(deserialize(await readFile(file)) as Answers);
    } catch {
      // The file only saves work, so a damaged one counts as none.
    }

    const answers = await this.options.inEmptyDirectory(provider, (environment) =>
      ask(new ProviderProcess(provider, environment)),
    );
    const schema = new ProviderSchema(answers);
    if (!schema.isClean) throw new Error('The provider reports a problem with its schema.');
    const draft = `${file}.${randomUUID()}`;
    await mkdir(this.options.directory, { recursive: true });
    await writeFile(draft, serialize(answers), { flush: true });
    await rename(draft, file);
    return schema;
  }
}

async function ask(process: ProviderProcess): Promise<Answers> {
  const limit = setTimeout(() => process.kill(), ANSWER_LIMIT_MS);
  try {
    const { session, protocol } = await process.connected;
    const schema = await call(session, PROTOCOLS[protocol].schema);
    const identities = await call(session, PROTOCOLS[protocol].identities);
    const hasIdentities = identities.status !== STATUS.unimplemented;
    if (schema.status !== STATUS.ok || (hasIdentities && identities.status !== STATUS.ok)) {
      throw new Error('The provider did not give its schema.');
    }
    return { protocol, schema: schema.message, identities: hasIdentities ? identities.message : undefined };
  } finally {
    clearTimeout(limit);
    await process.end();
  }
}
