import path from 'node:path';
import { PLATFORM } from './address.js';
import { type CachedPackage, PackageCache } from './package-cache.js';
import { type PackageHashes, type PackageLocation, stampOf } from './package-files.js';
import { type RegistryAccess, RegistryProvider } from './registry.js';

export function matches({ h1, zh }: PackageHashes, hashes: readonly string[]): boolean {
  return hashes.some((hash) => hash === h1 || hash === zh);
}

/** Gets packages into the cache, each once however many jobs ask. Whether one may run is for the caller to say. */
export class Installer {
  readonly #cache: PackageCache;
  readonly #access: RegistryAccess;
  readonly #pending = new Map<string, Promise<CachedPackage | undefined>>();

  constructor(directory: string, access: RegistryAccess) {
    this.#cache = new PackageCache(path.resolve(directory));
    this.#access = access;
  }

  byHash(h1: string): Promise<CachedPackage | undefined> {
    return this.#once(h1, () => this.#cache.find(h1));
  }

  async fromMirror(location: PackageLocation): Promise<CachedPackage> {
    const origin = `mirror ${location.path} ${await stampOf(location)}`;
    return this.#once(
      origin,
      async () => (await this.#cache.findByOrigin(origin)) ?? this.#cache.install(origin, location),
    );
  }

  /** What an earlier download gave. */
  downloaded(address: string, version: string): Promise<CachedPackage | undefined> {
    return this.#cache.findByOrigin(registryOrigin(address, version));
  }

  /** Undefined if the `zh:` hashes rule the registry's package out, which saves the download. */
  async download(address: string, version: string, zipHashes?: readonly string[]): Promise<CachedPackage | undefined> {
    const registry = new RegistryProvider(address, this.#access);
    const release = await registry.release(version, PLATFORM);
    if (zipHashes && !zipHashes.includes(release.zh)) return undefined;

    const origin = registryOrigin(address, version);
    return this.#once(`${origin} ${release.zh}`, async () => {
      const earlier = await this.#cache.findByOrigin(origin);
      if (earlier?.zh === release.zh) return earlier;
      return this.#cache.withScratch(async (scratch) => {
        const zipFile = path.join(scratch, 'package.zip');
        await registry.download(release, zipFile);
        return this.#cache.install(origin, { path: zipFile, packed: true });
      });
    });
  }

  #once<Result extends CachedPackage | undefined>(key: string, work: () => Promise<Result>): Promise<Result> {
    const pending = this.#pending.get(key) ?? work().finally(() => this.#pending.delete(key));
    this.#pending.set(key, pending);
    return pending as Promise<Result>;
  }
}

function registryOrigin(address: string, version: string): string {
  return `registry ${address} ${version} ${PLATFORM}`;
}
