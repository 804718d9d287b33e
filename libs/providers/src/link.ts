import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { PLATFORM } from './address.js';
import { formatLockEntries, LOCK_FILE_NAME } from './lock-file.js';
import type { ProvidedProvider } from './provider-store.js';

/**
 * Leaves what `init` would, so that the engine can run in `rootDirectory` with `dataDirectory` as its TF_DATA_DIR. The
 * lock file has no hashes: the store has checked them, and the engine would read each package again for every command.
 */
export function linkProviders(
  provided: readonly ProvidedProvider[],
  { rootDirectory, dataDirectory }: { rootDirectory: string; dataDirectory: string },
): void {
  const byAddress = new Map(provided.map((provider) => [provider.address, provider]));
  for (const { address, version, directory } of byAddress.values()) {
    const link = path.join(dataDirectory, 'providers', address, version, PLATFORM);
    mkdirSync(path.dirname(link), { recursive: true });
    rmSync(link, { force: true });
    symlinkSync(directory, link);
  }
  const entries = [...byAddress.values()].map(({ address, version }) => ({ address, version, hashes: [] }));
  writeFileSync(path.join(rootDirectory, LOCK_FILE_NAME), formatLockEntries(entries));
}
