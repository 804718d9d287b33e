import { ignore } from '#errors';
import { repeat } from '../repeat.js';
import type { Disk } from './disk.js';
import { MEGABYTE, usedBytes } from './measure.js';

/** A disk with ample space takes far longer to fill. */
const POLL_MS = { low: 20, ample: 250 };
const AMPLE_BYTES = 4096 * MEGABYTE;
/** For what the disk's free space does not show, such as a folder on another file system. */
const RECOUNT_MS = 5000;

export type Shortage = 'overLimit' | 'diskFull';

/**
 * Bounds what one job writes. The kernel holds each single file to the limit. Counting them all is costly, so it is done
 * only when the disk has lost enough free space for the job to be over it: a short job is never counted.
 */
export class ScratchSpace implements AsyncDisposable {
  readonly limit: number;
  readonly shortages = new Set<Shortage>();
  readonly #folders: string[] = [];
  readonly #watching: AsyncDisposable;
  #counting: Promise<void> | undefined;
  #countedAt = performance.now();
  /** The last count, and all that the disk has lost since. */
  #upperBound = 0;

  constructor(
    private readonly disk: Disk,
    private lastFree: number,
    readonly configuredLimit: number,
    private readonly onShortage: (shortage: Shortage) => void,
  ) {
    this.limit = Math.min(configuredLimit, Math.floor(lastFree / 2));
    // A failed measurement is no reason to stop a job.
    this.#watching = repeat(lastFree < AMPLE_BYTES ? POLL_MS.low : POLL_MS.ample, () => this.#poll().catch(ignore));
  }

  include(folder: string): void {
    this.#folders.push(folder);
  }

  /** The last step before an apply's engine starts. Throws DiskFull. */
  async requireReserve(signal: AbortSignal): Promise<void> {
    await this.disk.require(this.disk.reserve, signal);
  }

  /** Counts once more, since a job can fail for want of space before a poll has noticed. Never rejects. */
  async countAfterFailure(): Promise<void> {
    await this.#watching[Symbol.asyncDispose]();
    await this.#counting;
    await this.#count().catch(ignore);
  }

  [Symbol.asyncDispose](): PromiseLike<void> {
    return this.#watching[Symbol.asyncDispose]();
  }

  async #poll(): Promise<void> {
    const { free, reserve } = this.disk;
    this.#upperBound += Math.max(0, this.lastFree - free);
    this.lastFree = free;
    if (free < reserve) this.#report('diskFull');
    if (this.#upperBound < this.limit && performance.now() - this.#countedAt < RECOUNT_MS) return;
    // Not awaited, so that the reserve is still watched during a slow count.
    this.#counting ??= this.#count()
      .catch(ignore)
      .finally(() => (this.#counting = undefined));
  }

  async #count(): Promise<void> {
    if (this.#folders.length === 0 || this.shortages.has('overLimit')) return;
    this.#upperBound = 0;
    const used = await usedBytes(this.#folders);
    this.#upperBound += used;
    this.#countedAt = performance.now();
    if (used >= this.limit) this.#report('overLimit');
  }

  #report(shortage: Shortage): void {
    this.shortages.add(shortage);
    this.onShortage(shortage);
  }
}
