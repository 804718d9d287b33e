import { posix } from 'node:path';
import type { SourceTree } from '#stacks';
import { type Entry, type FileEntry, normalise } from './entry.js';
import type { Packed } from './packed.js';
import { scanArchive, type Sink } from './scan.js';

const MAX_LINKS_IN_PATH = 40;

type Node = FileEntry | Readonly<{ kind: 'folder'; names: string[] } | { kind: 'link'; destination: string }>;

/** The listing of a .tar.gz. Contents are in memory only as far as they were asked for. */
export interface Archive {
  /**
   * The files as seen from one folder: paths are relative to it, and may start with `..`. A file that is not in memory
   * reads as empty, so whatever was made of a tree counts only if `missing` has no file afterwards.
   */
  tree(directory: string, onRead?: (file: FileEntry) => void): SourceTree;
  readonly missing: ReadonlySet<string>;
  /** Goes through the archive again for the missing files. */
  readMissing(): Promise<void>;
  /** Frees its memory, even if a tree of it is still referred to. */
  close(): void;
}

/** Throws a ProblemError: `too_large` or `invalid_archive`. */
export async function readArchive(packed: Packed, keep: (file: FileEntry) => boolean = () => true): Promise<Archive> {
  const nodes = new Map<string, Node>([['.', { kind: 'folder', names: [] }]]);
  const missing = new Set<string>();
  const contents = new Map<string, Buffer>();
  await scanArchive(packed, (entry) => {
    const parent = nodes.get(posix.dirname(entry.path));
    if (parent?.kind === 'folder') parent.names.push(posix.basename(entry.path));
    nodes.set(entry.path, nodeOf(entry));
    return entry.kind === 'file' && keep(entry) ? collect(entry, contents) : undefined;
  });

  return {
    missing,
    tree: (directory, onRead) =>
      treeOf(nodes, directory, (file) => {
        onRead?.(file);
        if (!contents.has(file.path)) missing.add(file.path);
        return contents.get(file.path) ?? new Uint8Array();
      }),
    async readMissing() {
      for (const [path, content] of await readFiles(packed, missing)) contents.set(path, content);
      missing.clear();
    },
    close() {
      nodes.clear();
      contents.clear();
    },
  };
}

/** The contents of those files that have one of these paths. */
export async function readFiles(packed: Packed, paths: ReadonlySet<string>): Promise<Map<string, Buffer>> {
  const contents = new Map<string, Buffer>();
  if (paths.size === 0) return contents;
  await scanArchive(packed, (entry) =>
    entry.kind === 'file' && paths.has(entry.path) ? collect(entry, contents) : undefined,
  );
  return contents;
}

export async function readEntries(packed: Packed): Promise<{ entry: Entry; content: Buffer }[]> {
  // A first pass that keeps no content, so that an archive past the limits costs no memory.
  const entries: Entry[] = [];
  await scanArchive(packed, (entry) => void entries.push(entry));
  const contents = await readFiles(packed, new Set(entries.map(({ path }) => path)));
  return entries.map((entry) => ({ entry, content: contents.get(entry.path) ?? Buffer.alloc(0) }));
}

function collect({ path, size }: FileEntry, contents: Map<string, Buffer>): Sink {
  const content = Buffer.alloc(size);
  contents.set(path, content);
  let filled = 0;
  return (chunk) => (filled += chunk.copy(content, filled));
}

function nodeOf(entry: Entry): Node {
  if (entry.kind === 'file') return entry;
  if (entry.kind === 'folder') return { kind: 'folder', names: [] };
  return { kind: 'link', destination: posix.join(posix.dirname(entry.path), entry.target) };
}

function treeOf(
  nodes: ReadonlyMap<string, Node>,
  directory: string,
  read: (file: FileEntry) => Uint8Array,
): SourceTree {
  const find = (path: string): Node | undefined => follow(nodes, normalise(posix.join(directory, path)));
  return {
    list(path) {
      const folder = find(path);
      if (folder?.kind !== 'folder') return undefined;
      return folder.names.filter((name) => find(posix.join(path, name))?.kind === 'file').sort();
    },
    read(path) {
      const file = find(path);
      if (file?.kind !== 'file') throw new Error(`The archive has no file ${JSON.stringify(path)}.`);
      return read(file);
    },
  };
}

function follow(nodes: ReadonlyMap<string, Node>, path: string, linksLeft = MAX_LINKS_IN_PATH): Node | undefined {
  let nearest = path;
  while (!nodes.has(nearest) && nearest !== posix.dirname(nearest)) nearest = posix.dirname(nearest);
  const node = nodes.get(nearest);
  if (node?.kind !== 'link') return nearest === path ? node : undefined;
  if (linksLeft === 0) return undefined;
  return follow(nodes, normalise(node.destination + path.slice(nearest.length)), linksLeft - 1);
}
