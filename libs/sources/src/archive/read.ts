import type { SourceTree } from '#stacks';
import { isLfsPointer } from '../missing-files.js';
import type { Entry, FileEntry } from './entry.js';
import { Listing } from './listing.js';
import type { Packed } from './packed.js';
import { scanArchive, type Sink } from './scan.js';

/** No pointer of Git LFS is larger. */
const INSPECTED_UP_TO_BYTES = 1024;

/** The listing of a .tar.gz. Contents are in memory only as far as they were asked for. */
export interface Archive {
  /**
   * The files as seen from one folder: paths are relative to it, and may start with `..`. A file that is not in memory
   * reads as empty and becomes `pending`, so whatever was made of a tree counts only if no file is pending afterwards.
   */
  tree(directory: string, onRead?: (file: FileEntry) => void): SourceTree;
  readonly pending: ReadonlySet<string>;
  /** Goes through the archive again for the pending files. */
  readPending(): Promise<void>;
  /** Frees its memory, even if a tree of it is still referred to. */
  close(): void;
}

/** Throws a ProblemError: `too_large` or `invalid_archive`. */
export async function readArchive(packed: Packed, keep: (file: FileEntry) => boolean = () => true): Promise<Archive> {
  const listing = new Listing();
  const pending = new Set<string>();
  const contents = new Map<string, Buffer>();
  await scanArchive(packed, (entry) => {
    listing.add(entry);
    if (entry.kind !== 'file') return undefined;
    const isKept = keep(entry);
    if (!isKept && entry.size > INSPECTED_UP_TO_BYTES) return undefined;
    return collect(entry, (content) => {
      if (isKept) contents.set(entry.path, content);
      if (isLfsPointer({ ...entry, read: () => content })) listing.markLfsPointer(entry.path);
    });
  });

  return {
    pending,
    tree: (directory, onRead) =>
      listing.tree(directory, (file) => {
        onRead?.(file);
        if (!contents.has(file.path)) pending.add(file.path);
        return contents.get(file.path) ?? new Uint8Array();
      }),
    async readPending() {
      for (const [path, content] of await readFiles(packed, pending)) contents.set(path, content);
      pending.clear();
    },
    close() {
      listing.clear();
      contents.clear();
    },
  };
}

/** The contents of those files that have one of these paths. */
export async function readFiles(packed: Packed, paths: ReadonlySet<string>): Promise<Map<string, Buffer>> {
  const contents = new Map<string, Buffer>();
  if (paths.size === 0) return contents;
  await scanArchive(packed, (entry) => {
    if (entry.kind !== 'file' || !paths.has(entry.path)) return undefined;
    return collect(entry, (content) => contents.set(entry.path, content));
  });
  return contents;
}

export async function readEntries(packed: Packed): Promise<{ entry: Entry; content: Buffer }[]> {
  // A first pass that keeps no content, so that an archive past the limits costs no memory.
  const entries: Entry[] = [];
  await scanArchive(packed, (entry) => void entries.push(entry));
  const contents = await readFiles(packed, new Set(entries.map(({ path }) => path)));
  return entries.map((entry) => ({ entry, content: contents.get(entry.path) ?? Buffer.alloc(0) }));
}

function collect({ size }: FileEntry, onEnd: (content: Buffer) => void): Sink {
  const content = Buffer.alloc(size);
  if (size === 0) onEnd(content);
  let filled = 0;
  return (chunk) => {
    filled += chunk.copy(content, filled);
    if (filled === size) onEnd(content);
  };
}
