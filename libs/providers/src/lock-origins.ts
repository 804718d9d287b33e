import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { aliasesOf } from './address.js';
import { mirroredPackages } from './mirror.js';
import { hashPackage, type PackageHashes, type PackageLocation } from './package-files.js';
import { type RegistryAccess, RegistryProvider } from './registry.js';

export interface OriginHashes extends PackageHashes {
  /** The publisher's `zh:` hashes of the version, for all platforms. A mirror has none. */
  readonly published?: readonly string[];
}

/** Where the versions and hashes of one provider come from when a lock file is written. */
export interface LockOrigin {
  readonly name: string;
  readonly warnings?: ReadonlySet<string>;
  versions(): Promise<string[]>;
  hashes(version: string, platform: string): Promise<OriginHashes>;
}

export function mirrorOrigin(mirror: string, address: string, platforms: readonly string[]): LockOrigin {
  const packagesFor = async (platform: string): Promise<Map<string, PackageLocation>> => {
    const byAlias = await Promise.all(aliasesOf(address).map((alias) => mirroredPackages(mirror, alias, platform)));
    // Reversed, so that a package under the address itself replaces one under the other engine's registry.
    return new Map(byAlias.reverse().flatMap((packages) => [...packages]));
  };
  return {
    name: `the mirror ${mirror}`,
    async versions() {
      const byPlatform = await Promise.all(platforms.map(packagesFor));
      return [...new Set(byPlatform.flatMap((packages) => [...packages.keys()]))];
    },
    async hashes(version, platform) {
      const location = (await packagesFor(platform)).get(version);
      if (!location) throw new Error(`The mirror ${mirror} has no package of version ${version} for ${platform}.`);
      return hashPackage(location);
    },
  };
}

export function registryOrigin(address: string, access: RegistryAccess): LockOrigin {
  const registry = new RegistryProvider(address, access);
  return {
    name: 'its registry',
    warnings: registry.warnings,
    versions: () => registry.versions(),
    async hashes(version, platform) {
      const release = await registry.release(version, platform);
      const published = await registry.publishedHashes(release);
      const scratch = await mkdtemp(path.join(tmpdir(), 'stackd-lock-'));
      try {
        const zipFile = path.join(scratch, 'package.zip');
        await registry.download(release, zipFile);
        return { ...(await hashPackage({ path: zipFile, packed: true })), published };
      } finally {
        await rm(scratch, { recursive: true, force: true });
      }
    },
  };
}
