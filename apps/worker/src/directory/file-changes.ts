import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { chmod, mkdir, readFile, readlink, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { removeTree } from '../files.js';
import type { JobDirectory } from './job-directory.js';
import { makeRoomFor } from './sources.js';

/** `content` is a file's bytes or a link's target. Paths are relative to the sources. */
export interface FileChange {
  path: string;
  kind: 'file' | 'folder' | 'link' | 'removed';
  mode: number;
  content: Uint8Array;
}

export type Snapshot = Map<string, Stats>;

const NOTHING = new Uint8Array();

/** Synchronous, since a trip to the thread pool costs more than these calls do. */
export function snapshotOf({ sources }: JobDirectory): Snapshot {
  const snapshot: Snapshot = new Map();
  const visit = (folder: string): void => {
    for (const name of readdirSync(join(sources, folder))) {
      const path = join(folder, name);
      const stats = lstatSync(join(sources, path));
      if (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink()) snapshot.set(path, stats);
      if (stats.isDirectory()) visit(path);
    }
  };
  visit('');
  return snapshot;
}

/** In an order in which they can be replayed. */
export async function changesSince(before: Snapshot, directory: JobDirectory): Promise<FileChange[]> {
  const after = snapshotOf(directory);
  const changes = [...before]
    .filter(([path, stats]) => after.get(path)?.isDirectory() !== stats.isDirectory())
    .map(([path]): FileChange => ({ path, kind: 'removed', mode: 0, content: NOTHING }));

  for (const [path, stats] of after) {
    if (isUntouched(before.get(path), stats)) continue;
    const [file, mode] = [join(directory.sources, path), stats.mode & 0o777];
    if (stats.isDirectory()) changes.push({ path, kind: 'folder', mode, content: NOTHING });
    else if (stats.isFile()) changes.push({ path, kind: 'file', mode, content: await readFile(file) });
    else changes.push({ path, kind: 'link', mode, content: await readlink(file, 'buffer') });
  }
  return changes;
}

function isUntouched(before: Stats | undefined, after: Stats): boolean {
  if (before?.mode !== after.mode) return false;
  return after.isDirectory() || (before.ctimeMs === after.ctimeMs && before.size === after.size);
}

export async function replayChanges(changes: FileChange[], directory: JobDirectory): Promise<void> {
  for (const { path, kind, mode, content } of changes) {
    const place = directory.fromSources(path);
    if (kind === 'removed') await removeTree(place);
    else if (kind === 'folder') await mkdir(place, { recursive: true });
    else if (kind === 'link') await symlink(Buffer.from(content), await makeRoomFor(directory, place));
    else await writeFile(await makeRoomFor(directory, place), content).then(() => chmod(place, mode));
  }
  // Last, because a read-only folder takes no files.
  for (const { path, mode } of changes.filter(({ kind }) => kind === 'folder').reverse()) {
    await chmod(directory.fromSources(path), mode);
  }
}
