import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import type { EngineName, UsedProvider } from '#contracts';
import { VersionConstraints } from '#sources';
import { addressOf, aliasesOf, partsOf, PLATFORM } from './address.js';
import { Installer } from './installer.js';
import { LOCK_FILE_NAME, parseLockFile, type TrustedEntry } from './lock-file.js';
import { findLockedPackage } from './locked-package.js';
import { mirroredPackages } from './mirror.js';
import { type CachedPackage, PackageCache } from './package-cache.js';
import { chooseVersion } from './pins.js';
import {
  cannotDownload,
  changedSincePlan,
  conflictsWithLock,
  noPackageFitsLock,
  notVouchedFor,
  renewalAdvice,
} from './refusals.js';
import type { RegistryAccess } from './registry.js';
import { mergeRequirements, type Requirement, type StatedRequirement } from './requirements.js';
import { forEachProvider, refusal } from './trust-error.js';

export interface ProviderStoreOptions extends RegistryAccess {
  /** Where the store keeps its packages. Several processes may share it. */
  readonly directory: string;
  /** The operator's filesystem mirror. */
  readonly mirror?: string;
  /** The path of the operator's lock file. It is read for every request. */
  readonly operatorLockFile?: string;
}

export interface ProviderRequest {
  readonly engine: EngineName;
  readonly requirements: readonly StatedRequirement[];
  /** The text of the stack's lock file. */
  readonly lockFile?: string;
  /** For an apply: the packages that its plan used. */
  readonly exact?: readonly UsedProvider[];
}

export interface ProvidedProvider extends UsedProvider {
  /** With the host under which the engine looks for it. */
  readonly address: string;
  /** The package's folder in the store, and the program in it. Both are absolute. */
  readonly directory: string;
  readonly executable: string;
}

/** Hands out the providers that a lock file or the mirror vouches for, and no others. */
export class ProviderStore {
  readonly #options: ProviderStoreOptions;
  readonly #places: { installer: Installer; mirror?: string };

  constructor(options: ProviderStoreOptions) {
    this.#options = options;
    this.#places = {
      installer: new Installer(options.directory, options),
      mirror: options.mirror,
    };
  }

  /** Throws a ProviderTrustError with a diagnostic for each provider that cannot run. */
  async provide({ engine, requirements, lockFile, exact }: ProviderRequest): Promise<ProvidedProvider[]> {
    if (requirements.length === 0) return [];
    const locks = await this.#readLocks(lockFile);

    return forEachProvider(mergeRequirements(requirements, engine), async (requirement) => {
      const aliases = aliasesOf(requirement.address);
      const lock = locks.flatMap((file) => aliases.flatMap((alias) => file.get(alias) ?? [])).at(0);
      if (exact) {
        const used = exact.find(({ source }) => addressOf(source, engine) === requirement.address);
        return this.#provideExactly(requirement, used, lock);
      }
      return lock ? this.#provideLocked(requirement, lock, engine) : this.#provideMirrored(requirement, engine);
    });
  }

  /** Removes the packages that no job has used since then. A plan that used one gets it again at its apply. */
  prune(unusedSince: Date): Promise<void> {
    return new PackageCache(this.#options.directory).prune(unusedSince);
  }

  /** The stack's first, since its entries take precedence. */
  async #readLocks(stackLockFile = ''): Promise<Map<string, TrustedEntry>[]> {
    const locks = [locksIn(stackLockFile, LOCK_FILE_NAME, 'stack-lock-file')];
    const file = this.#options.operatorLockFile;
    if (file === undefined) return locks;
    const text = await readFile(file, 'utf8').catch((error: Error) => {
      throw refusal("Cannot read the operator's lock file", error.message);
    });
    return [...locks, locksIn(text, file, 'operator-lock-file')];
  }

  async #provideLocked(requirement: Requirement, lock: TrustedEntry, engine: EngineName): Promise<ProvidedProvider> {
    const { version, hashes, trustedBy } = lock;
    if (!new VersionConstraints(requirement.constraints).admits(version)) throw conflictsWithLock(requirement, lock);
    const search = await findLockedPackage(requirement.address, lock, this.#places);
    if ('failures' in search) {
      const advice = lock.address === requirement.address ? [] : [renewalAdvice(lock, engine)];
      throw cannotDownload(requirement, version, [...search.failures, ...advice]);
    }
    if ('misses' in search) throw noPackageFitsLock(requirement, lock, search.misses, engine);
    return describe(requirement, search.found, { version, trustedBy: hashes.length > 0 ? trustedBy : 'mirror' });
  }

  async #provideMirrored(requirement: Requirement, engine: EngineName): Promise<ProvidedProvider> {
    const unfit = new Set<string>();
    for (const alias of aliasesOf(requirement.address)) {
      const packages = await mirroredPackages(this.#options.mirror, alias, PLATFORM);
      const version = chooseVersion(requirement, [...packages.keys()]);
      const location = version && packages.get(version);
      if (location) {
        const found = await this.#places.installer.fromMirror(location);
        return describe(requirement, found, { version, trustedBy: 'mirror' });
      }
      for (const other of packages.keys()) unfit.add(other);
    }
    throw notVouchedFor(requirement, [...unfit], engine);
  }

  async #provideExactly(requirement: Requirement, used?: UsedProvider, lock?: TrustedEntry): Promise<ProvidedProvider> {
    if (!used) throw changedSincePlan(requirement, ['The plan did not record it.']);
    const stored = await this.#places.installer.byHash(used.hash);
    if (stored) return describe(requirement, stored, used);

    const entry = { address: lock?.address ?? requirement.address, version: used.version, hashes: [used.hash] };
    // No lock file ever vouched for a download of what only the mirror vouched for.
    const places = { ...this.#places, mirrorOnly: used.trustedBy === 'mirror' };
    const search = await findLockedPackage(requirement.address, entry, places);
    if ('found' in search) return describe(requirement, search.found, used);
    if ('failures' in search) throw cannotDownload(requirement, used.version, search.failures);
    throw changedSincePlan(requirement, [`The plan used version ${used.version} (${used.hash}).`, ...search.misses]);
  }
}

function locksIn(text: string, filename: string, trustedBy: TrustedEntry['trustedBy']): Map<string, TrustedEntry> {
  return new Map([...parseLockFile(text, filename)].map(([address, entry]) => [address, { ...entry, trustedBy }]));
}

async function describe(
  { source, address }: Requirement,
  { h1, directory }: CachedPackage,
  { version, trustedBy }: Pick<UsedProvider, 'version' | 'trustedBy'>,
): Promise<ProvidedProvider> {
  // The engines' own rule: the first file whose name is the prefix, alone or followed by `_` or `.`.
  const prefix = `terraform-provider-${partsOf(address).type}`;
  const program = (await readdir(directory))
    .sort()
    .find((name) => name.startsWith(prefix) && /^($|[_.])/.test(name.slice(prefix.length)));
  if (!program) throw new Error(`The package of version ${version} has no program named ${prefix}.`);
  return { source, version, hash: h1, trustedBy, address, directory, executable: path.join(directory, program) };
}
