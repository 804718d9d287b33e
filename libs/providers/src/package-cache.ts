import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { hashPackage, type PackageHashes, type PackageLocation, stampOf } from './package-files.js';

const ABANDONED_AFTER_MS = 24 * 60 * 60_000;

const Hashes = z.object({ h1: z.string(), zh: z.string().optional() });

export interface CachedPackage extends PackageHashes {
  readonly directory: string;
}

/**
 * Packages on disk, by content. Several processes may share it, since everything appears by one rename.
 *
 *     packages/HASH/   the files of one package
 *     notes/KEY        what an origin was found to hold, or the stamp that a package had when it was verified
 *     staging/ID/      work in progress
 */
export class PackageCache {
  constructor(private readonly root: string) {}

  /** Hashes the package again only if its files have been touched, and drops it if they have changed. */
  async find(h1: string): Promise<CachedPackage | undefined> {
    const location = { path: this.#directoryOf(h1), packed: false };
    const stamp = await stampOf(location).catch(unlessMissing);
    if (stamp === undefined) return undefined;
    if (stamp !== (await this.#readNote(h1, z.string()))) {
      if ((await hashPackage(location)).h1 !== h1) {
        await this.withScratch((scratch) => rename(location.path, path.join(scratch, 'changed')).catch(unlessMissing));
        return undefined;
      }
      await this.#writeNote(h1, stamp);
    }
    return { h1, directory: location.path };
  }

  /** The package that was last installed from an origin, which is any text that names where it came from. */
  async findByOrigin(origin: string): Promise<CachedPackage | undefined> {
    const hashes = await this.#readNote(origin, Hashes);
    const cached = hashes && (await this.find(hashes.h1));
    return cached && { ...cached, ...hashes };
  }

  async install(origin: string, location: PackageLocation): Promise<CachedPackage> {
    await this.#sweep();
    return this.withScratch(async (scratch) => {
      const staged = { path: path.join(scratch, 'package'), packed: false };
      await mkdir(staged.path);
      const hashes = await hashPackage(location, staged.path);
      const directory = this.#directoryOf(hashes.h1);
      if (!(await this.find(hashes.h1))) {
        const stamp = await stampOf(staged);
        await mkdir(path.dirname(directory), { recursive: true });
        if (await renameUnlessTaken(staged.path, directory)) await this.#writeNote(hashes.h1, stamp);
      }
      await this.#writeNote(origin, hashes);
      return { ...hashes, directory };
    });
  }

  /** Lends a folder on the store's own file system. */
  async withScratch<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
    const folder = path.join(this.root, 'staging', randomUUID());
    await mkdir(folder, { recursive: true });
    return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
  }

  /** Removes what killed processes left behind. */
  async #sweep(): Promise<void> {
    const staging = path.join(this.root, 'staging');
    for (const name of (await readdir(staging).catch(unlessMissing)) ?? []) {
      const folder = path.join(staging, name);
      const stats = await stat(folder).catch(unlessMissing);
      if (stats && Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS) await rm(folder, { recursive: true, force: true });
    }
  }

  #directoryOf(h1: string): string {
    return path.join(this.root, 'packages', Buffer.from(h1.slice('h1:'.length), 'base64').toString('hex'));
  }

  #noteFile(subject: string): string {
    return path.join(this.root, 'notes', createHash('sha256').update(subject).digest('hex'));
  }

  /** A note only saves work, so a damaged one counts as none. */
  async #readNote<Note>(subject: string, schema: z.ZodType<Note>): Promise<Note | undefined> {
    try {
      return schema.parse(JSON.parse(await readFile(this.#noteFile(subject), 'utf8')));
    } catch {
      return undefined;
    }
  }

  async #writeNote(subject: string, note: unknown): Promise<void> {
    const file = this.#noteFile(subject);
    await mkdir(path.dirname(file), { recursive: true });
    await this.withScratch(async (scratch) => {
      await writeFile(path.join(scratch, 'note'), JSON.stringify(note));
      await rename(path.join(scratch, 'note'), file);
    });
  }
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

/** False if another process got there first, with the same content. */
async function renameUnlessTaken(from: string, to: string): Promise<boolean> {
  try {
    await rename(from, to);
    return true;
  } catch (error) {
    if (['ENOTEMPTY', 'EEXIST'].includes((error as NodeJS.ErrnoException).code ?? '')) return false;
    throw error;
  }
}
