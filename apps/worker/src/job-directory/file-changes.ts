import { constants, lstatSync, readdirSync, type Stats } from 'node:fs';
import { chmod, mkdir, open, readlink, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import type { CarriedFile } from '#contracts';
import { removeTree } from '../files.js';
import type { JobDirectory } from './job-directory.js';
import { clearPath } from './sources.js';

interface Entry {
  /** Relative to the sources. */
  path: string;
  kind: 'file' | 'folder' | 'link' | 'removed';
  mode: number;
}

/** A change found after a plan. Its content is not read yet. */
export interface FileChange extends Entry {
  size: number;
  /** Undefined for a folder, since only files are listed in a plan. */
  action?: CarriedFile['action'];
}

/** `content` is a file's bytes or a link's target. */
export interface StoredChange extends Entry {
  content: Uint8Array;
}

export type Snapshot = Map<string, Stats>;

/** A saved plan is a zip file, which holds at most 65,535 members. */
const MAX_CHANGES = 50_000;
const NO_FOLLOW = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

export function snapshotOf({ sources }: JobDirectory): Snapshot {
  return new Map(entriesIn(sources, ''));
}

/** Synchronous, since a trip to the thread pool costs more than these calls do. */
function* entriesIn(sources: string, folder: string): Generator<[string, Stats]> {
  for (const name of readdirSync(join(sources, folder))) {
    const path = join(folder, name);
    const stats = lstatSync(join(sources, path));
    if (stats.isFile() || stats.isDirectory() || stats.isSymbolicLink()) yield [path, stats];
    if (stats.isDirectory()) yield* entriesIn(sources, path);
  }
}

/** In an order in which they can be replayed. */
export function changesSince(before: Snapshot, directory: JobDirectory): FileChange[] {
  const gone = new Map(before);
  const written: FileChange[] = [];
  for (const [path, stats] of entriesIn(directory.sources, '')) {
    const earlier = before.get(path);
    if (earlier?.isDirectory() === stats.isDirectory()) gone.delete(path);
    if (isUntouched(earlier, stats)) continue;
    if (written.push(changeOf(path, stats, earlier)) > MAX_CHANGES) break;
  }
  const removed = [...gone].map(([path, stats]): FileChange => {
    return { path, kind: 'removed', mode: 0, size: 0, action: stats.isDirectory() ? undefined : 'delete' };
  });
  const changes = [...removed, ...written];
  const last = changes.at(-1);
  if (last && changes.length > MAX_CHANGES) throw tooMany(last.path, directory);
  return changes;
}

function changeOf(path: string, stats: Stats, earlier: Stats | undefined): FileChange {
  const mode = stats.mode & 0o777;
  if (stats.isDirectory()) return { path, kind: 'folder', mode, size: 0 };
  return {
    path,
    kind: stats.isFile() ? 'file' : 'link',
    mode,
    size: stats.size,
    action: earlier ? 'update' : 'create',
  };
}

function tooMany(path: string, directory: JobDirectory): Error {
  return new Error(
    `The plan wrote or removed more than ${MAX_CHANGES} files, such as ${nameOf(path, directory)}, and no more can be carried to an apply. ` +
      'Pack them into one file, or write them to $TMPDIR if the apply does not need them.',
  );
}

/** The quoted path from the stack's folder, for a message. */
export function nameOf(path: string, directory: JobDirectory): string {
  return JSON.stringify(relative(dirname(directory.layout.root), directory.fromSources(path)));
}

/** Gives exactly `size` bytes, in pieces that reuse `buffer`. */
export async function* contentOf(
  change: FileChange,
  directory: JobDirectory,
  buffer: Buffer,
): AsyncGenerator<Uint8Array> {
  const place = directory.fromSources(change.path);
  if (change.kind === 'link') yield await readlink(place, 'buffer');
  if (change.kind !== 'file') return;

  await using file = await open(place, NO_FOLLOW);
  for (let left = change.size; left > 0;) {
    const { bytesRead } = await file.read(buffer, 0, Math.min(left, buffer.length));
    if (bytesRead === 0)
      throw new Error(`${nameOf(change.path, directory)} was still being changed after the plan ended.`);
    left -= bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

function isUntouched(before: Stats | undefined, after: Stats): boolean {
  if (before?.mode !== after.mode) return false;
  return after.isDirectory() || (before.ctimeMs === after.ctimeMs && before.size === after.size);
}

export async function replayChanges(changes: StoredChange[], directory: JobDirectory): Promise<void> {
  for (const { path, kind, mode, content } of changes) {
    const place = directory.fromSources(path);
    if (kind === 'removed') await removeTree(place);
    else if (kind === 'folder') await mkdir(place, { recursive: true });
    else if (kind === 'link') await symlink(Buffer.from(content), await clearPath(directory, place));
    else await writeFile(await clearPath(directory, place), content).then(() => chmod(place, mode));
  }
  // Last, because a read-only folder takes no files.
  for (const { path, mode } of changes.filter(({ kind }) => kind === 'folder').reverse()) {
    await chmod(directory.fromSources(path), mode);
  }
}
