import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { partsOf } from './address.js';
import type { PackageLocation } from './package-files.js';

/** The packages of one provider for one platform in a filesystem mirror, by version. Both layouts are read. */
export async function mirroredPackages(
  mirror: string | undefined,
  address: string,
  platform: string,
): Promise<Map<string, PackageLocation>> {
  const packages = new Map<string, PackageLocation>();
  if (mirror === undefined) return packages;
  if (!existsSync(mirror)) throw new Error(`The provider mirror ${mirror} does not exist. Create it, or name another.`);
  const folder = path.resolve(mirror, address);
  if (!existsSync(folder)) return packages;

  const [prefix, suffix] = [`terraform-provider-${partsOf(address).type}_`, `_${platform}.zip`];
  // Versions sort before zip files. Where there are both the zip file wins, since only it can match a `zh:` hash.
  for (const name of (await readdir(folder)).sort()) {
    const unpacked = path.join(folder, name, platform);
    if (name.startsWith(prefix) && name.endsWith(suffix)) {
      packages.set(name.slice(prefix.length, -suffix.length), { path: path.join(folder, name), packed: true });
    } else if (existsSync(unpacked)) {
      packages.set(name, { path: unpacked, packed: false });
    }
  }
  return packages;
}
