import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { ROOT_MODULE } from '#contracts';
import type { Manifest } from '#sources';
import { type Configuration, type Module, modulesUnder } from '#stacks';
import { type NamedPath, pathOf, type Reach, type Trait, within } from './file-reach.js';
import type { SourceFiles } from './model.js';

const STACK_SETTINGS = new Set(['.terraform.lock.hcl', '.terraform-version', '.terraformignore']);
/** No job has these. */
const DEPLOYMENT_FILE = /\.tfdeploy\.(hcl|json)$/;

export function digestOf(content: unknown): string {
  return createHash('sha256').update(JSON.stringify(content)).digest('base64');
}

/**
 * Digests of the files that an instance could read. Code is what stackd reads as a module or a stack, and counts only
 * for an instance that it belongs to or that names it. Every other file is data.
 */
export class FileDigests {
  static readonly #instances = new WeakMap<SourceFiles, FileDigests>();

  /** Sorted by their path from the archive's root. */
  readonly #files: readonly (Manifest['files'][number] & { readonly isCode: boolean })[];
  /** The paths of the files that would call an impure function or a file function if they were templates. */
  readonly #impureTemplates: readonly string[];
  readonly #digests = new Map<string, string>();

  private constructor(
    private readonly sources: SourceFiles,
    { texts }: Configuration,
  ) {
    const code = new Set([...texts.keys(), ...STACK_SETTINGS].map((path) => this.#inArchive(path)));
    this.#files = sources.upload.files
      .filter(({ path }) => !DEPLOYMENT_FILE.test(path))
      .map((file) => ({ ...file, path: `/${file.path}`, isCode: code.has(`/${file.path}`) }))
      .sort((a, b) => (a.path < b.path ? -1 : 1));
    const mounted = sources.packages.flatMap(({ name, manifest }) =>
      manifest.files.map((file) => ({
        ...file,
        path: this.#inArchive(posix.join(ROOT_MODULE.folder, 'modules', name, file.path)),
      })),
    );
    this.#impureTemplates = [...this.#files, ...mounted].flatMap(({ path, callsOut }) => (callsOut ? [path] : []));
  }

  static of(sources: SourceFiles, configuration: Configuration): FileDigests {
    const digests = this.#instances.get(sources) ?? new FileDigests(sources, configuration);
    this.#instances.set(sources, digests);
    return digests;
  }

  /** Undefined if the files do not decide what the code does. */
  readBy(roots: Iterable<Module>, reaches: readonly Reach[]): string[] | undefined {
    const has = (trait: Trait): boolean => reaches.some(({ traits }) => traits.has(trait));
    if (has('impure') || (has('computed-read') && has('absolute-path'))) return undefined;
    if (has('any-template') && this.#impureTemplates.some((path) => !/\.(md|tf|tofu|hcl)$/.test(path)))
      return undefined;
    const templates = reaches.flatMap((reach) => reach.templates).map(({ path }) => this.#inArchive(path));
    if (templates.some((path) => this.#impureTemplates.includes(path))) return undefined;

    // Through a link, any path may lead to any file.
    if (has('any-file') || (has('any-data') && has('names-code')) || this.sources.upload.hasLinks)
      return [this.#under('/', 'all')];

    const modules = [...modulesUnder(roots)];
    const folders = modules.map(({ folder }) => pathOf(folder));
    const starts = [...new Set(['.', ROOT_MODULE.folder, ...folders])];
    const named = reaches.flatMap(({ paths, relative }) => [
      ...paths,
      ...relative.flatMap((path) => starts.map((start) => within(start, path))),
    ]);
    return [
      ...modules.flatMap(({ folder, files }) => files.map((name) => this.#file(posix.join(pathOf(folder), name)))),
      ...folders.map((folder) => this.#under(asFolder(this.#inArchive(folder)), 'data')),
      ...named.flatMap((path) => this.#named(path)),
      ...(has('any-data') ? [this.#under('/', 'data')] : []),
    ];
  }

  #named({ path, isPrefix }: NamedPath): string[] {
    const start = this.#inArchive(path);
    return isPrefix ? [this.#under(start, 'all')] : [this.#file(path), this.#under(asFolder(start), 'all')];
  }

  #file(path: string): string {
    const wanted = this.#inArchive(path);
    const file = this.#files[this.#firstFrom(wanted)];
    return file?.path === wanted ? `${path} ${file.digest}` : '';
  }

  #under(prefix: string, which: 'all' | 'data'): string {
    const id = `${which} ${prefix}`;
    const digest =
      this.#digests.get(id) ??
      digestOf(
        this.#files
          .slice(this.#firstFrom(prefix), this.#firstFrom(`${prefix}\uffff`))
          .flatMap(({ path, digest: content, isCode }) => (isCode && which === 'data' ? [] : [path, content])),
      );
    this.#digests.set(id, digest);
    return digest;
  }

  #firstFrom(path: string): number {
    let [low, high] = [0, this.#files.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#files[middle]?.path ?? '') < path) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** With a leading slash, so that a path above the archive ends at its root. */
  #inArchive(path: string): string {
    return posix.join('/', this.sources.stackDirectory, path);
  }
}

function asFolder(path: string): string {
  return path.endsWith('/') ? path : `${path}/`;
}
