import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { z } from 'zod';
import { discoverService, HttpClient, jsonOf } from '#sources';
import { partsOf } from './address.js';
import { MAX_PACKAGE_BYTES } from './package-files.js';
import type { Fetch } from '#network';

const QUERY_LIMIT_MS = 30_000;
const DOWNLOAD_LIMIT_MS = 15 * 60_000;

const Versions = z.object({ versions: z.array(z.object({ version: z.string() })) });
const Download = z.object({ download_url: z.string(), shasum: z.string().regex(/^[\da-f]{64}$/) });

/** The hosts to ask in place of others, such as `{ "registry.terraform.io": "127.0.0.1:8080" }`. */
export type RegistryHosts = Readonly<Record<string, string>>;

export interface Release {
  readonly url: URL;
  /** The hash that the registry claims for the zip file. */
  readonly zh: string;
}

/** One provider in its registry, by the provider registry protocol. */
export class RegistryProvider {
  #base: Promise<URL> | undefined;

  constructor(
    private readonly address: string,
    private readonly hosts: RegistryHosts = {},
    private readonly via: Fetch = fetch,
  ) {}

  async versions(): Promise<string[]> {
    const reply = await client(this.via, QUERY_LIMIT_MS).get(await this.#url('versions'));
    return (await jsonOf(reply, Versions)).versions.map(({ version }) => version.replace(/^v/, ''));
  }

  async release(version: string, platform: string): Promise<Release> {
    const reply = await client(this.via, QUERY_LIMIT_MS).get(
      await this.#url(`${version}/download/${platform.replace('_', '/')}`),
    );
    const { download_url, shasum } = await jsonOf(reply, Download);
    return { url: new URL(download_url, reply.url), zh: `zh:${shasum}` };
  }

  async #url(path: string): Promise<URL> {
    const { host, namespace, type } = partsOf(this.address);
    this.#base ??= discoverService(client(this.via, QUERY_LIMIT_MS), this.hosts[host] ?? host, 'providers.v1');
    return new URL(`${namespace}/${type}/${path}`, await this.#base);
  }
}

export async function downloadRelease({ url, zh }: Release, file: string, via: Fetch = fetch): Promise<void> {
  const hash = createHash('sha256');
  const handle = await open(file, 'wx');
  try {
    for await (const chunk of (await client(via, DOWNLOAD_LIMIT_MS).get(url)).chunks(MAX_PACKAGE_BYTES)) {
      hash.update(chunk);
      await handle.appendFile(chunk);
    }
  } finally {
    await handle.close();
  }
  if (`zh:${hash.digest('hex')}` !== zh) {
    throw new Error(`The download from ${url.host} does not have the checksum that the registry gave for it.`);
  }
}

function client(via: Fetch, limitMs: number): HttpClient {
  return new HttpClient(via, AbortSignal.timeout(limitMs));
}
