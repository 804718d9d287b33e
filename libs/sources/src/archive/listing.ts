import { posix } from 'node:path';
import type { MissingFile, SourceTree } from '#stacks';
import { placeholderCause } from '../missing-files.js';
import { type Entry, type FileEntry, normalise } from './entry.js';

const MAX_LINKS_IN_PATH = 40;

type Node =
  | FileEntry
  | Readonly<{ kind: 'folder'; names: string[] } | { kind: 'link'; destination: string; cause?: MissingFile['cause'] }>;

/** An archive's entries as a file system, without their contents. */
export class Listing {
  readonly #nodes = new Map<string, Node>([['.', { kind: 'folder', names: [] }]]);
  readonly #lfsPointers = new Set<string>();

  /** A folder comes before what it holds. */
  add(entry: Entry): void {
    const parent = this.#nodes.get(posix.dirname(entry.path));
    if (parent?.kind === 'folder') parent.names.push(posix.basename(entry.path));
    this.#nodes.set(entry.path, nodeOf(entry));
  }

  markLfsPointer(path: string): void {
    this.#lfsPointers.add(path);
  }

  clear(): void {
    this.#nodes.clear();
  }

  tree(directory: string, read: (file: FileEntry) => Uint8Array): SourceTree {
    const inArchive = (path: string): string => normalise(posix.join(directory, path));
    const find = (path: string): Node | undefined => this.#follow(inArchive(path));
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
      missing: (path) => this.#missingUnder(inArchive(path), path),
    };
  }

  /** `shownAs` is the folder's path as the caller knows it. */
  #missingUnder(start: string, shownAs: string): MissingFile[] {
    const missing: MissingFile[] = [];
    const seen = new Set<Node>();
    const [folders, linkedFolders] = [['.'], [] as string[]];
    // Linked folders come last, so that a file goes by its own path if it has one here.
    for (let next; (next = folders.pop() ?? linkedFolders.pop());) {
      const folder = this.#follow(posix.join(start, next));
      if (folder?.kind !== 'folder' || seen.has(folder)) continue;
      seen.add(folder);
      for (const name of folder.names) {
        const [relative, path] = [posix.join(next, name), posix.join(shownAs, next, name)];
        const [own, target] = [this.#nodes.get(posix.join(start, relative)), this.#follow(posix.join(start, relative))];
        if (!target) missing.push({ path, cause: (own?.kind === 'link' && own.cause) || 'broken-link' });
        else if (target.kind === 'folder') (own === target ? folders : linkedFolders).push(relative);
        else if (target.kind === 'file' && this.#lfsPointers.has(target.path))
          missing.push({ path, cause: 'lfs-pointer' });
      }
    }
    return missing;
  }

  #follow(path: string, linksLeft = MAX_LINKS_IN_PATH): Node | undefined {
    let nearest = path;
    while (!this.#nodes.has(nearest) && nearest !== posix.dirname(nearest)) nearest = posix.dirname(nearest);
    const node = this.#nodes.get(nearest);
    if (node?.kind !== 'link') return nearest === path ? node : undefined;
    if (linksLeft === 0) return undefined;
    return this.#follow(normalise(node.destination + path.slice(nearest.length)), linksLeft - 1);
  }
}

function nodeOf(entry: Entry): Node {
  if (entry.kind === 'file') return entry;
  if (entry.kind === 'folder') return { kind: 'folder', names: [] };
  const { path, target } = entry;
  return { kind: 'link', destination: posix.join(posix.dirname(path), target), cause: placeholderCause(path, target) };
}
