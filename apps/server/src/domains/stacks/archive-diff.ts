import { isUtf8 } from 'node:buffer';
import { createHash, type Hash } from 'node:crypto';
import { posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { structuredPatch } from 'diff';
import type { FileChange, FileChanges, FileVersion } from '#contracts';
import { type Packed, readFiles, scanArchive } from '#sources';
import { CONFIGURATION_FILE } from './load-packed.js';

const MIB = 2 ** 20;
const LIMITS = { files: 2000, bytesRead: 16 * MIB, characters: 2 * MIB, ms: 20_000 };
/** Comparing lines blocks the server, and can cost the square of their number. */
const MS_FOR_A_FILE = 250;
const EMPTY = Buffer.alloc(0);

export interface ArchiveFolder {
  archive: Packed;
  /** What paths are relative to. */
  directory: string;
}

interface Listed {
  pathInArchive: string;
  version: FileVersion;
  size: number;
  digest?: string;
  hasNul: boolean;
}

interface Pair {
  path: string;
  before?: Listed;
  after?: Listed;
}

/** Compares archives. All the comparisons of one differ share its limits, and whatever they leave out is marked. */
export class ArchiveDiffer {
  readonly #left: typeof LIMITS;
  readonly #deadline: number;

  constructor(limits: Partial<typeof LIMITS> = {}) {
    this.#left = { ...LIMITS, ...limits };
    this.#deadline = performance.now() + this.#left.ms;
  }

  async compare(before: ArchiveFolder | undefined, after: ArchiveFolder | undefined): Promise<FileChanges> {
    if (this.#isLate) return { files: [], truncated: true };
    const changed = changedPairs(await listFiles(before), await listFiles(after));
    const pairs = changed.slice(0, this.#left.files);
    this.#left.files -= pairs.length;

    const readable = new Set(pairs.filter((pair) => !contentByListing(pair) && this.#mayRead(pair)));
    const oldFiles = await contentsOf(
      before,
      [...readable].flatMap((pair) => pair.before ?? []),
    );
    const newFiles = await contentsOf(
      after,
      [...readable].flatMap((pair) => pair.after ?? []),
    );

    const files: FileChange[] = [];
    for (const pair of pairs) {
      const shown = readable.has(pair)
        ? await this.#compareContents(oldFiles(pair.before), newFiles(pair.after))
        : { content: contentByListing(pair) ?? ('omitted' as const), lines: [] };
      files.push({
        path: pair.path,
        before: pair.before?.version ?? null,
        after: pair.after?.version ?? null,
        ...shown,
      });
    }
    return { files, truncated: pairs.length < changed.length };
  }

  get #isLate(): boolean {
    return performance.now() >= this.#deadline;
  }

  #mayRead({ before, after }: Pair): boolean {
    return this.#spend('bytesRead', (before?.size ?? 0) + (after?.size ?? 0));
  }

  #spend(limit: 'bytesRead' | 'characters', amount: number): boolean {
    if (amount > this.#left[limit]) return false;
    this.#left[limit] -= amount;
    return true;
  }

  async #compareContents(before: Buffer, after: Buffer): Promise<Pick<FileChange, 'content' | 'lines'>> {
    if (!isUtf8(before) || !isUtf8(after)) return { content: 'binary', lines: [] };
    await setImmediate();
    const lines = this.#isLate ? undefined : unifiedLines(before.toString(), after.toString());
    const fits = lines && this.#spend('characters', lines.join('\n').length);
    return fits ? { content: 'text', lines } : { content: 'omitted', lines: [] };
  }
}

/** Files and links by path. Folders show in the paths of what they hold. */
async function listFiles(folder: ArchiveFolder | undefined): Promise<Map<string, Listed>> {
  const listing = new Map<string, Listed>();
  if (!folder) return listing;
  await scanArchive(folder.archive, (entry) => {
    if (entry.kind === 'folder') return undefined;
    const size = entry.kind === 'file' ? entry.size : 0;
    const version: FileVersion =
      entry.kind === 'file'
        ? { kind: 'file', mode: entry.mode.toString(8).padStart(3, '0'), size }
        : { kind: 'link', target: entry.target };
    const listed: Listed = { pathInArchive: entry.path, version, size, hasNul: false };
    listing.set(posix.relative(`/${folder.directory}`, `/${entry.path}`), listed);

    let hash: Hash | undefined;
    let unread = size;
    return (chunk) => {
      hash = (hash ?? createHash('sha256')).update(chunk);
      listed.hasNul ||= chunk.includes(0);
      if ((unread -= chunk.length) === 0) listed.digest = hash.digest('base64');
    };
  });
  return listing;
}

/** Stack and module files come first, so that other files cannot crowd them out. */
function changedPairs(before: Map<string, Listed>, after: Map<string, Listed>): Pair[] {
  const pairs = [...new Set([...before.keys(), ...after.keys()])]
    .sort()
    .map((path) => ({ path, before: before.get(path), after: after.get(path) }))
    .filter(
      (pair) =>
        pair.before?.digest !== pair.after?.digest || !isDeepStrictEqual(pair.before?.version, pair.after?.version),
    );
  return pairs.sort((a, b) => Number(CONFIGURATION_FILE.test(b.path)) - Number(CONFIGURATION_FILE.test(a.path)));
}

/** Undefined if it takes reading the file. */
function contentByListing({ before, after }: Pair): 'same' | 'binary' | undefined {
  if (before?.digest === after?.digest) return 'same';
  return before?.hasNul || after?.hasNul ? 'binary' : undefined;
}

async function contentsOf(folder: ArchiveFolder | undefined, files: Listed[]): Promise<(file?: Listed) => Buffer> {
  const contents = folder && (await readFiles(folder.archive, new Set(files.map((file) => file.pathInArchive))));
  return (file) => (file && contents?.get(file.pathInArchive)) ?? EMPTY;
}

function unifiedLines(before: string, after: string): string[] | undefined {
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, timeout: MS_FOR_A_FILE });
  const range = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`;
  return patch?.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
    ...lines,
  ]);
}
