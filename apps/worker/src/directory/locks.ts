import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rename, rm, rmdir } from 'node:fs/promises';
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

  async tryLock(name: string): Promise<AsyncDisposable | undefined> {
    const lock = join(this.folder, name);
    for (const owner of (await unlessMissing(readdir(lock))) ?? []) {
      if (this.presence.isAlive(owner)) return undefined;
      await unlessMissing(rmdir(join(lock, owner)));
    }

    const draft = join(this.folder, `.${randomUUID()}`);
    await mkdir(join(draft, this.presence.id), { recursive: true, mode: 0o700 });
    try {
      await rename(draft, lock);
      return { [Symbol.asyncDispose]: () => this.release(lock) };
    } catch (error) {
      await rm(draft, { recursive: true });
      if (hasCode(error, 'ENOTEMPTY', 'EEXIST')) return undefined;
      throw error;
    }
  }

  /** Those that are held, by the living or the dead. */
  async names(): Promise<string[]> {
    return ((await unlessMissing(readdir(this.folder))) ?? []).filter((name) => !name.startsWith('.'));
  }

  private async release(lock: string): Promise<void> {
    await rmdir(join(lock, this.presence.id));
    await rmdir(lock).catch((error: unknown) => {
      if (!hasCode(error, 'ENOTEMPTY', 'EEXIST', 'ENOENT')) throw error;
    });
  }
}
