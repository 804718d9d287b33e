import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { z } from 'zod';
import { REGISTRY_HOSTS } from '#contracts';
import { messageOf } from '#errors';
import { type Fetch, unrestrictedFetch } from '#network';
import { discoverService, HttpClient, type SourceCredentials, StatusError } from '#sources';
import { partsOf } from './address.js';
import { MAX_PACKAGE_BYTES } from './package-files.js';
import { verifySignature } from './signature.js';

const QUERY_LIMIT_MS = 30_000;
const DOWNLOAD_LIMIT_MS = 15 * 60_000;
const MAX_CHECKSUMS_BYTES = 2 ** 20;

const Versions = z.object({
  versions: z.array(z.object({ version: z.string() })),
  warnings: z.array(z.string()).nullish(),
});
const Download = z.object({
  download_url: z.string(),
  shasum: z.string().regex(/^[\da-f]{64}$/),
  filename: z.string().nullish(),
  shasums_url: z.string().nullish(),
  shasums_signature_url: z.string().nullish(),
  signing_keys: z.object({ gpg_public_keys: z.array(z.object({ ascii_armor: z.string() })).nullish() }).nullish(),
});

export interface RegistryAccess {
  /** The hosts to ask in place of others, such as `{ "registry.terraform.io": "127.0.0.1:8080" }`. */
  readonly registryHosts?: Readonly<Record<string, string>>;
  /** For registries and downloads, whose addresses a stack chooses. */
  readonly fetch?: Fetch;
  readonly credentials?: SourceCredentials;
}

export interface Release {
  readonly url: URL;
  /** The hash that the registry claims for the zip file. */
  readonly zh: string;
  readonly filename: string;
  readonly checksumsUrl?: URL;
  readonly signatureUrl?: URL;
  readonly armoredKeys: readonly string[];
}

/** The registry answered, and does not have that version for that platform. */
export class NoSuchRelease extends Error {}

/** One provider in its registry, by the provider registry protocol. */
export class RegistryProvider {
  /** What the user should hear, such as that the provider has moved. */
  readonly warnings = new Set<string>();
  #base: Promise<URL> | undefined;

  constructor(
    private readonly address: string,
    private readonly access: RegistryAccess,
  ) {}

  async versions(): Promise<string[]> {
    const { body } = await this.#client().json(await this.#url('versions'), Versions);
    for (const warning of body.warnings ?? []) this.warnings.add(warning);
    return body.versions.map(({ version }) => version.replace(/^v/, ''));
  }

  async release(version: string, platform: string): Promise<Release> {
    const query = await this.#url(`${version}/download/${platform.replace('_', '/')}`);
    const { url, body } = await this.#client()
      .json(query, Download)
      .catch((error: unknown) => {
        if (!(error instanceof StatusError) || error.status !== 404) throw error;
        const { host } = partsOf(this.address);
        throw new NoSuchRelease(`${host} has no package of version ${version} for ${platform}, or does not show it.`);
      });
    const resolved = (location?: string | null): URL | undefined => (location ? new URL(location, url) : undefined);
    return {
      url: new URL(body.download_url, url),
      zh: `zh:${body.shasum}`,
      filename: body.filename ?? '',
      checksumsUrl: resolved(body.shasums_url),
      signatureUrl: resolved(body.shasums_signature_url),
      armoredKeys: body.signing_keys?.gpg_public_keys?.map(({ ascii_armor }) => ascii_armor) ?? [],
    };
  }

  /** The `zh:` hashes of all platforms, from the publisher's signed list. Throws unless the release is in it. */
  async publishedHashes(release: Release): Promise<string[]> {
    const { checksumsUrl, filename, zh } = release;
    if (!checksumsUrl) throw new Error('The registry gives no list of checksums for it.');
    const document = await this.#client().bytes(checksumsUrl, MAX_CHECKSUMS_BYTES);
    await this.#checkSignature(document, release);

    const lines = [...document.toString().matchAll(/^([\da-f]{64})[ \t]+(\S+)/gim)].map(([, sum = '', name]) => ({
      name,
      hash: `zh:${sum.toLowerCase()}`,
    }));
    if (lines.find(({ name }) => name === filename)?.hash !== zh) {
      throw new Error(`The publisher's list does not have the checksum that the registry gave for "${filename}".`);
    }
    return lines.map(({ hash }) => hash);
  }

  download({ url, zh }: Release, file: string): Promise<void> {
    return this.#client(DOWNLOAD_LIMIT_MS).get(url, async (reply) => {
      const hash = createHash('sha256');
      const handle = await open(file, 'w');
      try {
        for await (const chunk of reply.chunks(MAX_PACKAGE_BYTES)) {
          hash.update(chunk);
          await handle.appendFile(chunk);
        }
      } finally {
        await handle.close();
      }
      if (`zh:${hash.digest('hex')}` !== zh) {
        throw new Error(`The download from ${url.host} does not have the checksum that the registry gave for it.`);
      }
    });
  }

  async #checkSignature(document: Uint8Array, { signatureUrl, armoredKeys }: Release): Promise<void> {
    // OpenTofu's registry has no key for many providers, and OpenTofu makes this exception for it alone.
    if (armoredKeys.length === 0 && partsOf(this.address).host === REGISTRY_HOSTS.opentofu) {
      this.warnings.add('The registry has no key of its publisher, so no signature was checked.');
      return;
    }
    if (armoredKeys.length === 0 || !signatureUrl) throw new Error('The registry gives no signature or key for it.');
    const signature = await this.#client().bytes(signatureUrl, MAX_CHECKSUMS_BYTES);
    await verifySignature(document, signature, armoredKeys).catch((error: unknown) => {
      throw new Error(`The signature of its checksums is not valid. ${messageOf(error)}. Tell its publisher.`);
    });
  }

  async #url(path: string): Promise<URL> {
    const { host, namespace, type } = partsOf(this.address);
    this.#base ??= discoverService(this.#client(), this.access.registryHosts?.[host] ?? host, 'providers.v1');
    return new URL(`${namespace}/${type}/${path}`, await this.#base);
  }

  #client(limitMs = QUERY_LIMIT_MS): HttpClient {
    const { fetch = unrestrictedFetch, credentials } = this.access;
    return new HttpClient(fetch, AbortSignal.timeout(limitMs), credentials);
  }
}
