import { posix } from 'node:path';
import { type Entry, invalidArchive, leavesRoot, linkLeavesRoot, normalise } from './entry.js';
import { type FileSize, SizeBudget } from './limits.js';

const MAX_PATH_BYTES = 1024;
const MAX_NAME_BYTES = 255;

/**
 * Admits an archive's entries one by one. Nothing may lie below a link, and a normalised target has `..` only at its
 * start, so no chain of links can leave the root when each link alone does not.
 */
export class Layout {
  readonly #kinds = new Map<string, Entry['kind']>([['.', 'folder']]);
  readonly #budget = new SizeBudget();

  get largestFile(): FileSize | undefined {
    return this.#budget.largest;
  }

  /** Gives the folders that the entry implies and then the entry itself, without those already admitted. */
  admit(stated: Entry): Entry[] {
    checkLength(stated.path);
    const path = normalise(stated.path);
    if (leavesRoot(path)) throw invalidArchive(`${JSON.stringify(stated.path)} lies outside it`);
    // A folder may be stated again, but not without end.
    if (this.#kinds.has(path)) this.#budget.spend(0, path);
    if (stated.kind !== 'link') return this.#add({ ...stated, path });

    checkLength(stated.target);
    if (linkLeavesRoot(path, stated.target)) throw invalidArchive(`the link ${JSON.stringify(path)} leads outside it`);
    return this.#add({ kind: 'link', path, target: normalise(stated.target) });
  }

  #add(entry: Entry): Entry[] {
    const known = this.#kinds.get(entry.path);
    if (known === 'folder' && entry.kind === 'folder') return [];
    if (known) throw invalidArchive(`it has ${JSON.stringify(entry.path)} twice, as a ${known} and as a ${entry.kind}`);

    const folders = this.#add({ kind: 'folder', path: posix.dirname(entry.path) });
    this.#budget.spend(entry.kind === 'file' ? entry.size : 0, entry.path);
    this.#kinds.set(entry.path, entry.kind);
    return [...folders, entry];
  }
}

function checkLength(path: string): void {
  const fits =
    Buffer.byteLength(path) <= MAX_PATH_BYTES &&
    path.split('/').every((name) => Buffer.byteLength(name) <= MAX_NAME_BYTES);
  if (!fits || path.includes('\0')) {
    throw invalidArchive(`the path ${JSON.stringify(path.slice(0, 100))} is too long or holds a NUL character`);
  }
}
