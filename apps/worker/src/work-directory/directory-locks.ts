import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode } from '#errors';
import { unlessMissing } from '../files.js';
import type { Presence } from './presence.js';

/** No worker has this id, so the lock counts as a dead worker's. */
const ABANDONED = 'nobody';

export interface DirectoryLock {
  release(): void;
  /** Leaves it as a dead worker would, for the next sweep to take over. */
  abandon(): void;
}

/**
 * A lock is a folder with one entry, named after its owner. Renaming a folder onto it succeeds only while it is empty,
 * and a dead owner's entry can be renamed only once, so two workers never both get it. Taking over needs no disk space.
 */
export class DirectoryLocks {
  constructor(
    private readonly folder: string,
    private readonly presence: Presence,
  ) {}

  tryLock(name: string): DirectoryLock | undefined {
    const lock = join(this.folder, name);
    const entry = join(lock, this.presence.id);
    const [owner] = existsSync(lock) ? (unless(['ENOENT'], () => readdirSync(lock)) ?? []) : [];
    if (owner && this.presence.isAlive(owner)) return undefined;

    return unless(['ENOTEMPTY', 'EEXIST', 'ENOENT'], () => {
      if (owner) renameSync(join(lock, owner), entry);
      else this.#create(lock);
      return { release: () => this.#release(lock), abandon: () => renameSync(entry, join(lock, ABANDONED)) };
    });
  }

  /** The locks that are held, including those of dead workers. */
  async names(): Promise<string[]> {
    return ((await unlessMissing(readdir(this.folder))) ?? []).filter((name) => !name.startsWith('.'));
  }

  #create(lock: string): void {
    const draft = join(this.folder, `.${randomUUID()}`);
    try {
      mkdirSync(join(draft, this.presence.id), { recursive: true, mode: 0o700 });
      renameSync(draft, lock);
    } catch (error) {
      rmSync(draft, { recursive: true, force: true });
      throw error;
    }
  }

  #release(lock: string): void {
    rmdirSync(join(lock, this.presence.id));
    unless(['ENOTEMPTY', 'EEXIST', 'ENOENT'], () => rmdirSync(lock));
  }
}

/** For errors that only mean that another worker was quicker. */
function unless<Result>(codes: string[], act: () => Result): Result | undefined {
  try {
    return act();
  } catch (error) {
    if (hasCode(error, ...codes)) return undefined;
    throw error;
  }
}
