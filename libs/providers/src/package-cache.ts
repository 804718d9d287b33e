import { createHash, randomUUID } from 'node:crypto';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { hashPackage, type PackageHashes, type PackageLocation, stampOf } from './package-files.js';
import { isOlder, namesIn, removeOlder, touch, unlessMissing } from './store-files.js';

const ABANDONED_AFTER_MS = 24 * 60 * 60_000;

const Hashes = z.object({ h1: z.string(), zh: z.string().optional() });

export interface CachedPackage extends PackageHashes {
  readonly directory: string;
}

/**
 * Packages on disk, by content. Several processes may share it, since everything appears by one rename.
 *
 *     packages/HASH/   the files of one package
 *     used/HASH        an empty file, touched whenever that package is asked for
 *     notes/KEY        what an origin was found to hold, or the stamp that a package had when it was verified
 *     staging/ID/      work in progress
 */
export class PackageCache {
  constructor(private readonly root: string) {}

  /** Hashes the package again only if its files have been touched, and drops it if they have changed. */
  async find(h1: string): Promise<CachedPackage | undefined> {
    const location = { path: this.#directoryOf(h1), packed: false };
    // First, so that a package that is found is not pruned.
    await this.#recordUse(path.basename(location.path));
    const stamp = await stampOf(location).catch(unlessMissing);
    if (stamp === undefined) return undefined;
    if (stamp !== (await readNote(this.#noteFile(h1), z.string()))) {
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
    const hashes = await readNote(this.#noteFile(origin), Hashes);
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

  /** Runs `work` with a temporary folder on the store's own file system. */
  async withScratch<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
    const folder = path.join(this.root, 'staging', randomUUID());
    await mkdir(folder, { recursive: true });
    return work(folder).finally(() => rm(folder, { recursive: true, force: true }));
  }

  async prune(unusedSince: Date): Promise<void> {
    await this.#sweep();
    const used = await namesIn(path.join(this.root, 'used'));
    for (const name of await namesIn(path.join(this.root, 'packages'))) {
      // With no record, its last use may have been a moment ago.
      if (!used.includes(name)) await this.#recordUse(name);
    }
    for (const name of used) await this.#removeIfUnused(name, unusedSince);
    await this.#removeStaleNotes();
  }

  /** A store that cannot be written, as on a full disk, still gives out what it has. */
  async #recordUse(name: string): Promise<void> {
    const file = path.join(this.root, 'used', name);
    const create = async (): Promise<void> => {
      await mkdir(path.dirname(file), { recursive: true });
      await writeFile(file, '');
    };
    await touch(file)
      .catch(create)
      .catch(() => {});
  }

  async #removeIfUnused(name: string, since: Date): Promise<void> {
    const [record, directory] = [path.join(this.root, 'used', name), path.join(this.root, 'packages', name)];
    if (!isOlder(record, since)) return;
    await this.withScratch(async (scratch) => {
      // Synchronous, and checked again: a job that asked for it before the rename must find it back in its place.
      if (!isOlder(record, since)) return;
      const removed = path.join(scratch, 'unused');
      if (existsSync(directory)) renameSync(directory, removed);
      if (isOlder(record, since)) rmSync(record, { force: true });
      else renameSync(removed, directory);
    }).catch(unlessMissing);
    await rm(this.#noteFile(`h1:${Buffer.from(name, 'hex').toString('base64')}`), { force: true });
  }

  /** Those of origins whose package is gone. */
  async #removeStaleNotes(): Promise<void> {
    for (const name of await namesIn(path.join(this.root, 'notes'))) {
      const file = path.join(this.root, 'notes', name);
      const hashes = await readNote(file, Hashes);
      if (hashes && !existsSync(this.#directoryOf(hashes.h1))) await rm(file, { force: true });
    }
  }

  /** Removes what killed processes left behind. */
  #sweep(): Promise<void> {
    return removeOlder(path.join(this.root, 'staging'), new Date(Date.now() - ABANDONED_AFTER_MS));
  }

  #directoryOf(h1: string): string {
    return path.join(this.root, 'packages', Buffer.from(h1.slice('h1:'.length), 'base64').toString('hex'));
  }

  #noteFile(subject: string): string {
    return path.join(this.root, 'notes', createHash('sha256').update(subject).digest('hex'));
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

/** A note only saves work, so a damaged one counts as none. */
async function readNote<Note>(file: string, schema: z.ZodType<Note>): Promise<Note | undefined> {
  try {
    return schema.parse(JSON.parse(await readFile(file, 'utf8')));
  } catch {
    return undefined;
  }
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
