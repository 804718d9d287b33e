import { messageOf } from '#errors';
import { aliasesOf, partsOf, PLATFORM } from './address.js';
import { type Installer, matches } from './installer.js';
import type { LockEntry } from './lock-file.js';
import { mirroredPackages } from './mirror.js';
import type { CachedPackage } from './package-cache.js';
import { NoSuchRelease } from './registry.js';

/**
 * The package, or one sentence for each place that did not have it. With `failures`, a registry could not be asked or
 * its package could not be had, so the lock entry may well be right.
 */
export type Search =
  { readonly found: CachedPackage } | { readonly misses: readonly string[] } | { readonly failures: readonly string[] };

/**
 * Looks for the package that a lock entry vouches for: in the mirror, among earlier downloads, and then in registries.
 * The hashes decide, so it does not matter under which engine's registry the package turns up.
 */
export async function findLockedPackage(
  address: string,
  entry: LockEntry,
  { installer, mirror, mirrorOnly }: { installer: Installer; mirror?: string; mirrorOnly?: boolean },
): Promise<Search> {
  const { version, hashes } = entry;
  const misses: string[] = [];

  let mirrorIsWrong = false;
  for (const alias of aliasesOf(entry.address)) {
    const location = (await mirroredPackages(mirror, alias, PLATFORM)).get(version);
    if (!location) continue;
    const found = await installer.fromMirror(location);
    if (hashes.length === 0 || matches(found, hashes)) return { found };
    misses.push(`The mirror's package under ${partsOf(alias).host} has the hash ${found.h1}.`);
    mirrorIsWrong ||= alias === entry.address;
  }
  if (hashes.length === 0) return { misses: ['The entry has no hashes, and no mirror has that version.'] };
  if (mirrorOnly && misses.length === 0) return { misses: ['No mirror here has that version.'] };
  // An operator who mirrors a version wants that copy to run, so a download must not hide the disagreement.
  if (mirrorIsWrong || mirrorOnly) return { misses };

  const registries = [...new Set([address, entry.address])];
  for (const alias of registries) {
    const found = await installer.downloaded(alias, version);
    if (found && matches(found, hashes)) return { found };
  }
  const failures: string[] = [];
  const zipHashes = hashes.filter((hash) => hash.startsWith('zh:'));
  for (const alias of registries) {
    // The other engine's registry often has its own build, which `zh:` hashes rule out without a download.
    const filter = alias !== entry.address && zipHashes.length > 0 ? zipHashes : undefined;
    try {
      const found = await installer.download(alias, version, filter);
      if (found && matches(found, hashes)) return { found };
      misses.push(`The package from ${partsOf(alias).host} has another hash.`);
    } catch (error) {
      (error instanceof NoSuchRelease ? misses : failures).push(messageOf(error));
    }
  }
  return failures.length > 0 ? { failures: [...misses, ...failures] } : { misses };
}
