import { join, resolve, sep } from 'node:path';
import { ROOT_MODULE } from '#contracts';
import { EngineLayout } from '#engine';

/** The paths in one job's directory. */
export class JobDirectory {
  /** All that modules may read and write. What a plan changes here is carried to its apply. */
  readonly sources: string;
  readonly upload: string;
  /** The engine's own files. */
  readonly own: string;
  /** The job's /tmp and /dev/shm, in a sandbox. */
  readonly scratch: string;
  readonly layout: EngineLayout;
  /** The same directory at the path where the job's programs see it, which is the one that plans depend on. */
  readonly seen: JobDirectory;

  constructor(
    readonly path: string,
    stackDirectory: string,
    seenAt = path,
  ) {
    this.sources = join(path, 'sources');
    this.upload = join(this.sources, ROOT_MODULE.upload);
    const root = this.#within(this.upload, join(stackDirectory, ROOT_MODULE.folder));
    this.own = join(path, 'private');
    this.scratch = join(path, 'tmp');
    this.layout = new EngineLayout(root, this.own);
    this.seen = seenAt === path ? this : new JobDirectory(seenAt, stackDirectory);
  }

  fromRoot(relativePath: string): string {
    return this.#within(this.layout.root, relativePath);
  }

  fromSources(relativePath: string): string {
    return this.#within(this.sources, relativePath);
  }

  #within(base: string, relativePath: string): string {
    const path = resolve(base, relativePath);
    if (path.startsWith(this.sources + sep)) return path;
    throw new Error(`The path ${JSON.stringify(relativePath)} leads out of the job's directory.`);
  }
}
