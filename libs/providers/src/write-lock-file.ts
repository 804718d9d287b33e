import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { EngineName } from '#contracts';
import { VersionConstraints } from '#sources';
import { aliasesOf, PLATFORM } from './address.js';
import { matches } from './installer.js';
import { engineOf, entryFor, formatLockEntries, LOCK_FILE_NAME, type LockEntry, parseLockFile } from './lock-file.js';
import { type LockOrigin, mirrorOrigin, registryOrigin } from './lock-origins.js';
import { chooseVersion } from './pins.js';
import type { RegistryHosts } from './registry.js';
import { mergeRequirements, type Requirement, type StatedRequirement } from './requirements.js';
import { forEachProvider, refusal } from './trust-error.js';

const HEADER = '# The provider versions and packages that this stack may run. Renew it with "stackd lock".\n\n';

export interface LockRequest {
  /** The stack's folder. */
  readonly directory: string;
  readonly requirements: readonly StatedRequirement[];
  /** Whose registry a source without a host means. By default, that of the present entries, or else Terraform's. */
  readonly engine?: EngineName;
  /** A filesystem mirror to read in place of the registries. */
  readonly mirror?: string;
  /** Such as `linux_amd64`. By default a new entry covers this machine, and a kept one stays as it is. */
  readonly platforms?: readonly string[];
  /** Picks the newest versions afresh, whatever is locked. */
  readonly upgrade?: boolean;
  readonly registryHosts?: RegistryHosts;
}

export interface LockResult {
  readonly file: string;
  readonly changed: boolean;
  readonly providers: readonly { address: string; version: string; previousVersion?: string }[];
}

/** Writes a stack's lock file. Throws a ProviderTrustError, and leaves the file alone, if a provider cannot be locked. */
export async function writeLockFile(request: LockRequest): Promise<LockResult> {
  const malformed = request.platforms?.find((platform) => !/^[a-z\d]+_[a-z\d]+$/.test(platform));
  if (malformed !== undefined) {
    throw refusal('Invalid platform', `${JSON.stringify(malformed)} is not OS_ARCHITECTURE, such as "linux_amd64".`);
  }
  const file = path.join(request.directory, LOCK_FILE_NAME);
  const before = existsSync(file) ? await readFile(file, 'utf8') : '';
  const locked = parseLockFile(before, LOCK_FILE_NAME);

  const requirements = mergeRequirements(request.requirements, request.engine ?? engineOf(locked));
  const entries = await forEachProvider(requirements, (requirement) => lock(requirement, locked, request));
  const all = [...entries, ...otherEngineEntries(entries, locked)];

  const changed = formatLockEntries(all) !== formatLockEntries([...locked.values()]);
  if (changed) {
    await writeFile(`${file}.new`, HEADER + formatLockEntries(all));
    await rename(`${file}.new`, file);
  }
  const providers = entries.map(({ address, version }) => ({
    address,
    version,
    previousVersion: entryFor(address, locked)?.version,
  }));
  return { file, changed, providers };
}

async function lock(
  requirement: Requirement,
  locked: ReadonlyMap<string, LockEntry>,
  { mirror, platforms: named = [], upgrade, registryHosts }: LockRequest,
): Promise<LockEntry> {
  const { address } = requirement;
  const constraints = new VersionConstraints(requirement.constraints);
  const platforms = named.length > 0 ? named : [PLATFORM];
  const origin = mirror ? mirrorOrigin(mirror, address, platforms) : registryOrigin(address, registryHosts);

  const previous = upgrade ? undefined : entryFor(address, locked);
  const fitting = previous && constraints.admits(previous.version) ? previous : undefined;
  const version = fitting?.version ?? (await newestVersion(origin, requirement));
  const kept = fitting?.address === address ? fitting.hashes : [];
  const entry = { address, version, constraints: constraints.toString(), hashes: kept };
  if (kept.length > 0 && named.length === 0) return entry;

  const packages = await Promise.all(platforms.map((platform) => origin.hashes(version, platform)));
  // One known package shows that the origin is the one that was trusted before. The others are new platforms.
  if (kept.length > 0 && !packages.some((hashes) => matches(hashes, kept))) {
    throw new Error(
      `No package of version ${version} in ${origin.name} has a locked hash. ` +
        'Also name a platform that is already locked, or use --upgrade to replace the entry.',
    );
  }
  return { ...entry, hashes: [...kept, ...packages.flatMap(({ h1, zh }) => (zh ? [h1, zh] : [h1]))] };
}

async function newestVersion(origin: LockOrigin, requirement: Requirement): Promise<string> {
  const versions = await origin.versions();
  const version = chooseVersion(requirement, versions);
  if (version !== undefined) return version;
  const newest = new VersionConstraints([]).newestOf(versions);
  throw new Error(
    newest === undefined
      ? `There is no release of it in ${origin.name}.`
      : `No version in ${origin.name} meets "${new VersionConstraints(requirement.constraints).toString()}". The newest is ${newest}.`,
  );
}

/** One file can serve both engines, for as long as they agree on the version. */
function otherEngineEntries(entries: readonly LockEntry[], locked: ReadonlyMap<string, LockEntry>): LockEntry[] {
  return entries.flatMap(({ address, version }) =>
    aliasesOf(address)
      .filter((alias) => !entries.some((entry) => entry.address === alias))
      .flatMap((alias) => locked.get(alias) ?? [])
      .filter((other) => other.version === version),
  );
}
