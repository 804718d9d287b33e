import { existsSync, mkdirSync } from 'node:fs';
import { mkdir, readdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { removeTree } from '../files.js';
import { markerFileIn, salvageState } from '../recovery/marker.js';
import type { Outbox } from '../recovery/outbox.js';
import { pause } from '../repeat.js';
import { type Lock, Locks } from './locks.js';
import { Presence } from './presence.js';

const LOCK_POLL_MS = 20;

/** Hands out job directories, one job at a time for each name, among all the workers that share the folder. */
export class WorkDirectory {
  private readonly locks: Locks;

  private constructor(
    private readonly path: string,
    private readonly presence: Presence,
    private readonly outbox: Outbox,
    private readonly logger: Logger,
  ) {
    this.locks = new Locks(join(path, '.locks'), presence);
  }

  static async open(workDir: string, outbox: Outbox, logger: Logger): Promise<WorkDirectory> {
    await mkdir(workDir, { recursive: true, mode: 0o700 });
    // The engine sees the real path, and that is what plans depend on.
    const path = await realpath(workDir);
    return new WorkDirectory(path, await Presence.announce(join(path, '.workers')), outbox, logger);
  }

  /** Waits for the name to be free, and gives an empty directory that is removed on disposal. */
  async occupy(name: string, signal: AbortSignal): Promise<{ path: string } & AsyncDisposable> {
    const lock = await this.waitForLock(name, signal);
    const path = join(this.path, name);
    try {
      await this.clear(name);
      mkdirSync(path, { mode: 0o700 });
    } catch (error) {
      lock.abandon();
      throw error;
    }
    return { path, [Symbol.asyncDispose]: () => this.vacate(name, lock) };
  }

  /** Clears what dead workers left. It touches nothing that was not a job's. */
  async sweep(): Promise<void> {
    const marked = (await readdir(this.path)).filter((name) => existsSync(markerFileIn(join(this.path, name))));
    for (const name of new Set([...marked, ...(await this.locks.names())])) {
      const lock = this.locks.tryLock(name);
      if (lock) await this.vacate(name, lock);
    }
    await this.presence.forgetTheDead();
  }

  close(): Promise<void> {
    return this.presence.withdraw();
  }

  private async waitForLock(name: string, signal: AbortSignal): Promise<Lock> {
    for (;;) {
      signal.throwIfAborted();
      const lock = this.locks.tryLock(name);
      if (lock) return lock;
      await pause(LOCK_POLL_MS, signal);
    }
  }

  /** A failure here must not turn a job that succeeded into one that failed. */
  private async vacate(name: string, lock: Lock): Promise<void> {
    try {
      await this.clear(name).catch((error: unknown) => {
        lock.abandon();
        throw error;
      });
      lock.release();
    } catch (error) {
      this.logger.error({ err: error, directory: name }, 'Could not clear a job directory');
    }
  }

  private async clear(name: string): Promise<void> {
    const path = join(this.path, name);
    if (existsSync(markerFileIn(path))) await salvageState(path, this.outbox);
    await removeTree(path);
  }
}
