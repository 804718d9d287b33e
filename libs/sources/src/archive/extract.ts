import { closeSync, fchmodSync, mkdirSync, openSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Entry } from './entry.js';
import { scanArchive, type Sink } from './scan.js';

/**
 * Unpacks a .tar.gz, creating `destination` if need be. It overwrites no file. `skip` gets paths relative to the
 * archive's root, and a skipped folder takes its contents with it. Throws a ProblemError for a bad archive.
 */
export async function extractArchive(
  bytes: Uint8Array,
  destination: string,
  skip?: (path: string) => boolean,
): Promise<void> {
  const skipped = new Set<string>();
  const links: Extract<Entry, { kind: 'link' }>[] = [];
  let openFile: number | undefined;
  const closeFile = (): void => {
    if (openFile !== undefined) closeSync(openFile);
    openFile = undefined;
  };

  // Most files are tiny, so synchronous calls cost less than trips to the thread pool. The scan yields between chunks.
  mkdirSync(destination, { recursive: true });
  await scanArchive(bytes, (entry): Sink | undefined => {
    closeFile();
    if (skipped.has(posix.dirname(entry.path)) || skip?.(entry.path)) skipped.add(entry.path);
    else if (entry.kind === 'link') links.push(entry);
    else if (entry.kind === 'folder') mkdirSync(join(destination, entry.path), { recursive: true });
    else {
      const file = (openFile = openSync(join(destination, entry.path), 'wx'));
      // Modes end up in the zip files that modules build, so they must not depend on this process's umask.
      fchmodSync(file, entry.mode | 0o400);
      return (chunk) => writeFileSync(file, chunk);
    }
    return undefined;
  }).finally(closeFile);

  // Links come last, so that nothing is written through one, even where the file system ignores case.
  for (const { path, target } of links) symlinkSync(target, join(destination, path));
}
