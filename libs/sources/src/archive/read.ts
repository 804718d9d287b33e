import { posix } from 'node:path';
import type { SourceTree } from '#stacks';
import { type Entry, normalise } from './entry.js';
import { scanArchive, type Sink } from './scan.js';

const MAX_LINKS_IN_PATH = 40;

type Node = Readonly<
  { kind: 'file'; content: Buffer } | { kind: 'folder'; names: string[] } | { kind: 'link'; destination: string }
>;

/** A .tar.gz in memory. */
export interface Archive {
  /** The files as seen from one folder: paths are relative to it, and may start with `..`. */
  tree(directory: string): SourceTree;
}

/** Throws a ProblemError: `too_large` or `invalid_archive`. */
export async function readArchive(bytes: Uint8Array): Promise<Archive> {
  const nodes = new Map<string, Node>([['.', { kind: 'folder', names: [] }]]);
  for (const { entry, content } of await readEntries(bytes)) {
    const parent = nodes.get(posix.dirname(entry.path));
    if (parent?.kind === 'folder') parent.names.push(posix.basename(entry.path));
    nodes.set(entry.path, nodeOf(entry, content));
  }
  return { tree: (directory) => treeOf(nodes, directory) };
}

export async function readEntries(bytes: Uint8Array): Promise<{ entry: Entry; content: Buffer }[]> {
  // A first pass that keeps nothing, so that an archive past the limits costs no memory.
  await scanArchive(bytes, () => undefined);

  const entries: { entry: Entry; content: Buffer }[] = [];
  await scanArchive(bytes, (entry): Sink => {
    const content = Buffer.alloc(entry.kind === 'file' ? entry.size : 0);
    entries.push({ entry, content });
    let filled = 0;
    return (chunk) => (filled += chunk.copy(content, filled));
  });
  return entries;
}

function nodeOf(entry: Entry, content: Buffer): Node {
  if (entry.kind === 'file') return { kind: 'file', content };
  if (entry.kind === 'folder') return { kind: 'folder', names: [] };
  return { kind: 'link', destination: posix.join(posix.dirname(entry.path), entry.target) };
}

function treeOf(nodes: ReadonlyMap<string, Node>, directory: string): SourceTree {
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
      return file.content;
    },
  };
}

function follow(nodes: ReadonlyMap<string, Node>, path: string, linksLeft = MAX_LINKS_IN_PATH): Node | undefined {
  let nearest = path;
  while (!nodes.has(nearest) && nearest !== '/') nearest = posix.dirname(nearest);
  const node = nodes.get(nearest);
  if (node?.kind !== 'link') return nearest === path ? node : undefined;
  if (linksLeft === 0) return undefined;
  return follow(nodes, normalise(node.destination + path.slice(nearest.length)), linksLeft - 1);
}
