import { existsSync, mkdirSync } from 'node:fs';
import { mkdir, readdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { removeTree } from '../files.js';
import { markerFileIn, recoverState } from '../recovery/marker.js';
import type { StateSpool } from '../recovery/state-spool.js';
import { pause } from '../repeat.js';
import type { WorkerSettings } from '../settings.js';
import { type DirectoryLock, DirectoryLocks } from './directory-locks.js';
import { Presence } from './presence.js';

const LOCK_POLL_MS = 20;

/** Hands out job directories, one job at a time for each name, among all the workers that share the folder. */
export class WorkDirectory {
  readonly #locks: DirectoryLocks;

  private constructor(
    private readonly path: string,
    private readonly presence: Presence,
    private readonly spool: StateSpool,
    private readonly logger: Logger,
  ) {
    this.#locks = new DirectoryLocks(join(path, '.locks'), presence);
  }

  static async open(
    this: void,
    { workDir }: WorkerSettings,
    spool: StateSpool,
    logger: Logger,
  ): Promise<WorkDirectory> {
    await mkdir(workDir, { recursive: true, mode: 0o700 });
    // The engine sees the real path, and that is what plans depend on.
    const path = await realpath(workDir);
    return new WorkDirectory(path, await Presence.open(join(path, '.workers')), spool, logger);
  }

  /** Waits for the name to be free, and gives an empty directory that is removed on disposal. */
  async acquire(name: string, signal: AbortSignal): Promise<{ path: string } & AsyncDisposable> {
    const lock = await this.#waitForLock(name, signal);
    const path = join(this.path, name);
    try {
      await this.#clear(name);
      mkdirSync(path, { mode: 0o700 });
    } catch (error) {
      lock.abandon();
      throw error;
    }
    return { path, [Symbol.asyncDispose]: () => this.#release(name, lock) };
  }

  /** Clears what dead workers left. Only job directories are touched. */
  async sweep(): Promise<void> {
    const marked = (await readdir(this.path)).filter((name) => existsSync(markerFileIn(join(this.path, name))));
    for (const name of new Set([...marked, ...(await this.#locks.names())])) {
      const lock = this.#locks.tryLock(name);
      if (lock) await this.#release(name, lock);
    }
    await this.presence.removeDeadWorkers();
  }

  close(): Promise<void> {
    return this.presence.close();
  }

  async #waitForLock(name: string, signal: AbortSignal): Promise<DirectoryLock> {
    for (;;) {
      signal.throwIfAborted();
      const lock = this.#locks.tryLock(name);
      if (lock) return lock;
      await pause(LOCK_POLL_MS, signal);
    }
  }

  /** A failure here must not turn a job that succeeded into one that failed. */
  async #release(name: string, lock: DirectoryLock): Promise<void> {
    try {
      await this.#clear(name).catch((error: unknown) => {
        lock.abandon();
        throw error;
      });
      lock.release();
    } catch (error) {
      this.logger.error({ err: error, directory: name }, 'Could not clear a job directory');
    }
  }

  async #clear(name: string): Promise<void> {
    const path = join(this.path, name);
    if (existsSync(markerFileIn(path))) await recoverState(path, this.spool);
    await removeTree(path);
  }
}
