import { rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { EngineName } from '#contracts';
import { readIfPresent } from '#network';
import { VersionConstraints } from '#sources';
import { aliasesOf, PLATFORM } from './address.js';
import { matches } from './installer.js';
import { engineOf, entryFor, formatLockEntries, LOCK_FILE_NAME, type LockEntry, parseLockFile } from './lock-file.js';
import { type LockOrigin, mirrorOrigin, type OriginHashes, registryOrigin } from './lock-origins.js';
import { chooseVersion } from './pins.js';
import type { RegistryAccess } from './registry.js';
import { mergeRequirements, type Requirement, type StatedRequirement } from './requirements.js';
import { forEachProvider, refusal } from './trust-error.js';

const HEADER = '# The provider versions and packages that this stack may run. Renew it with "stackd lock".\n\n';

export interface LockRequest extends RegistryAccess {
  /** The stack's folder. */
  readonly directory: string;
  readonly requirements: readonly StatedRequirement[];
  /** The stack may need more, so that no entry is dropped as unused. */
  readonly isPartial?: boolean;
  /** Whose registry a source without a host means. */
  readonly engine: EngineName;
  /** A filesystem mirror to read in place of the registries. */
  readonly mirror?: string;
  /** Such as `linux_amd64`. Their packages are hashed. By default that is this machine's, and a kept entry stays. */
  readonly platforms?: readonly string[];
  /** Picks the newest versions afresh, whatever is locked. */
  readonly upgrade?: boolean;
}

export interface LockResult {
  readonly file: string;
  readonly changed: boolean;
  readonly providers: readonly { address: string; version: string; previousVersion?: string }[];
  readonly warnings: readonly string[];
}

/** The engine that a stack's lock file was written for, if it tells. */
export function lockedEngine(directory: string): EngineName | undefined {
  return engineOf(readEntries(directory));
}

function readEntries(directory: string): Map<string, LockEntry> {
  return parseLockFile(readIfPresent(path.join(directory, LOCK_FILE_NAME)), LOCK_FILE_NAME);
}

/** Writes a stack's lock file. Throws a ProviderTrustError, and leaves the file alone, if a provider cannot be locked. */
export async function writeLockFile(request: LockRequest): Promise<LockResult> {
  const malformed = request.platforms?.find((platform) => !/^[a-z\d]+_[a-z\d]+$/.test(platform));
  if (malformed !== undefined) {
    throw refusal('Invalid platform', `${JSON.stringify(malformed)} is not OS_ARCHITECTURE, such as "linux_amd64".`);
  }
  const file = path.join(request.directory, LOCK_FILE_NAME);
  const locked = readEntries(request.directory);

  const { engine, mirror, platforms = [], isPartial } = request;
  const hashed = platforms.length > 0 ? platforms : [PLATFORM];
  const warnings: string[] = [];
  const entries = await forEachProvider(mergeRequirements(request.requirements, engine), async (requirement) => {
    const { address } = requirement;
    const origin = mirror ? mirrorOrigin(mirror, address, hashed) : registryOrigin(address, request);
    const entry = await lock(requirement, locked, origin, hashed, request);
    for (const warning of origin.warnings ?? []) warnings.push(`${address}: ${warning}`);
    return entry;
  });
  const renewed = new Set(entries.flatMap(({ address }) => aliasesOf(address)));
  const perhapsUsed = isPartial ? [...locked.values()].filter(({ address }) => !renewed.has(address)) : [];
  const all = [...entries, ...otherEngineEntries(entries, locked), ...perhapsUsed];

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
  return { file, changed, providers, warnings: warnings.sort() };
}

async function lock(
  requirement: Requirement,
  locked: ReadonlyMap<string, LockEntry>,
  origin: LockOrigin,
  platforms: readonly string[],
  { platforms: named = [], upgrade }: LockRequest,
): Promise<LockEntry> {
  const { address } = requirement;
  const constraints = new VersionConstraints(requirement.constraints);

  const previous = upgrade ? undefined : entryFor(address, locked);
  const fitting = previous && constraints.admits(previous.version) ? previous : undefined;
  const version = fitting?.version ?? (await newestVersion(origin, requirement));
  const kept = fitting?.address === address ? fitting.hashes : [];
  const entry = { address, version, constraints: constraints.toString(), hashes: kept };
  if (kept.length > 0 && named.length === 0) return entry;

  const packages = await Promise.all(platforms.map((platform) => origin.hashes(version, platform)));
  if (kept.length > 0 && !packages.some((hashes) => agreesWith(kept, hashes))) {
    throw new Error(
      `No package of version ${version} in ${origin.name} has a locked hash. ` +
        'Also name a platform that is already locked, or use --upgrade to replace the entry.',
    );
  }
  const found = packages.flatMap(({ h1, zh, published = [] }) => [h1, ...(zh ? [zh] : []), ...published]);
  return { ...entry, hashes: [...kept, ...found] };
}

/** Whether the origin is the one that was trusted before: it has a known package, or still lists all the known ones. */
function agreesWith(kept: readonly string[], hashes: OriginHashes): boolean {
  const zipHashes = kept.filter((hash) => hash.startsWith('zh:'));
  return matches(hashes, kept) || (zipHashes.length > 0 && zipHashes.every((hash) => hashes.published?.includes(hash)));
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
