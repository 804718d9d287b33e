import { statSync } from 'node:fs';
import { readdir, rm, utimes } from 'node:fs/promises';
import path from 'node:path';

/** The store keeps the time of a thing's last use as a file's modification time. */
export function touch(file: string): Promise<void> {
  const now = new Date();
  return utimes(file, now, now);
}

/** False if there is no such file. */
export function isOlder(file: string, than: Date): boolean {
  const stats = statSync(file, { throwIfNoEntry: false });
  return stats !== undefined && stats.mtime < than;
}

export async function removeOlder(folder: string, than: Date): Promise<void> {
  for (const name of await namesIn(folder)) {
    const entry = path.join(folder, name);
    if (isOlder(entry, than)) await rm(entry, { recursive: true, force: true });
  }
}

/** None, if there is no such folder. */
export async function namesIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(unlessMissing)) ?? [];
}

export function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}
