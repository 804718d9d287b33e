import { mkdir, rm, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { PLATFORM } from './address.js';
import { formatLockEntries, LOCK_FILE_NAME } from './lock-file.js';
import type { ProvidedProvider } from './provider-store.js';

/**
 * Leaves what `init` would, so that the engine can run in `rootDirectory` with `dataDirectory` as its TF_DATA_DIR. The
 * lock file has no hashes: the store has checked them, and the engine would read each package again for every command.
 */
export async function linkProviders(
  provided: readonly ProvidedProvider[],
  { rootDirectory, dataDirectory }: { rootDirectory: string; dataDirectory: string },
): Promise<void> {
  const byAddress = new Map(provided.map((provider) => [provider.address, provider]));
  for (const { address, version, directory } of byAddress.values()) {
    const link = path.join(dataDirectory, 'providers', address, version, PLATFORM);
    await mkdir(path.dirname(link), { recursive: true });
    await rm(link, { force: true });
    await symlink(directory, link);
  }
  const entries = [...byAddress.values()].map(({ address, version }) => ({ address, version, hashes: [] }));
  await writeFile(path.join(rootDirectory, LOCK_FILE_NAME), formatLockEntries(entries));
}
