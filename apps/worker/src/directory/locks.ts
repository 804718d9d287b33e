import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode, unlessMissing } from '../files.js';
import type { Presence } from './presence.js';

/**
 * A lock is a folder with one entry, named after its owner. Renaming a folder onto it succeeds only while it is empty,
 * and only a dead owner's entry is removed by others, so two workers can never both take it over.
 */
export class Locks {
  constructor(
    private readonly folder: string,
    private readonly presence: Presence,
  ) {}

  tryLock(name: string): Disposable | undefined {
    const lock = join(this.folder, name);
    for (const owner of existsSync(lock) ? (unless(['ENOENT'], () => readdirSync(lock)) ?? []) : []) {
      if (this.presence.isAlive(owner)) return undefined;
      unless(['ENOENT'], () => rmdirSync(join(lock, owner)));
    }

    const draft = join(this.folder, `.${randomUUID()}`);
    mkdirSync(join(draft, this.presence.id), { recursive: true, mode: 0o700 });
    try {
      renameSync(draft, lock);
      return { [Symbol.dispose]: () => this.release(lock) };
    } catch (error) {
      rmSync(draft, { recursive: true });
      if (hasCode(error, 'ENOTEMPTY', 'EEXIST')) return undefined;
      throw error;
    }
  }

  /** Those that are held, by the living or the dead. */
  async names(): Promise<string[]> {
    return ((await unlessMissing(readdir(this.folder))) ?? []).filter((name) => !name.startsWith('.'));
  }

  private release(lock: string): void {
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
