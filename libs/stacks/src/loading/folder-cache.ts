import type { Span } from '#hcl';
import { filenameIn, type Report } from '../diagnostics.js';
import type { Folder } from '../source-tree.js';

const MAX_DEPTH = 64;
const MAX_READINGS = 100;

/** Loads each folder once for all callers that it fits, and refuses one that leads back to itself. */
export class FolderCache<Loaded> {
  readonly #loaded = new Map<string, (Loaded | undefined)[]>();
  readonly #loading = new Set<string>();

  constructor(
    private readonly what: 'module' | 'stack',
    private readonly report: Report,
  ) {}

  /** `source` is where the folder is named. */
  load(
    folder: Folder,
    source: Span,
    read: () => Loaded | undefined,
    fits: (loaded: Loaded) => boolean = () => true,
  ): Loaded | undefined {
    const id = idOf(folder);
    const readings = this.#loaded.get(id) ?? [];
    const fitting = readings.findIndex((loaded) => loaded === undefined || fits(loaded));
    if (fitting >= 0) return readings[fitting];
    if (readings.length >= MAX_READINGS) {
      const detail = `The ${this.what} in ${filenameIn(folder, '.')} may be called with at most ${MAX_READINGS} different sets of sources.`;
      this.report.error(source, 'Too many sources', detail);
      return undefined;
    }
    if (this.#loading.has(id)) {
      const detail = `The ${this.what} in ${filenameIn(folder, '.')} includes itself, directly or through others, so it would never end.`;
      this.report.error(source, `Recursive ${this.what}`, detail);
      return undefined;
    }
    if (this.#loading.size >= MAX_DEPTH) {
      this.report.error(source, 'Nested too deeply', `A ${this.what} may be at most ${MAX_DEPTH} levels deep.`);
      return undefined;
    }
    const loaded = this.within(folder, read);
    this.#loaded.set(id, [...readings, loaded]);
    return loaded;
  }

  /** Runs `read` with the folder marked as being loaded. */
  within<Result>(folder: Folder, read: () => Result): Result {
    this.#loading.add(idOf(folder));
    const result = read();
    this.#loading.delete(idOf(folder));
    return result;
  }
}

export function idOf(folder: Folder): string {
  return JSON.stringify([folder.package?.id, folder.path]);
}
