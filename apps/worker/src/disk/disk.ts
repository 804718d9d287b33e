import { Inject, Injectable } from '@nestjs/common';
import { pause } from '../repeat.js';
import type { WorkerSettings } from '../settings.js';
import { SETTINGS } from '../tokens.js';
import { freeBytes, inMegabytes, MEGABYTE } from './measure.js';

const BASE_RESERVE_BYTES = 8 * MEGABYTE;
const POLL_MS = 100;
/** Long enough for a job that is being stopped to free its space. */
const BRIEF_WAIT_MS = 3000;

export class DiskFull extends Error {}

/** The file system that holds a worker's jobs, and the reserve that is kept on it for their states. */
@Injectable()
export class Disk {
  readonly #path: string;
  #stateBytes = 0;

  constructor(@Inject(SETTINGS) { workDir }: WorkerSettings) {
    this.#path = workDir;
  }

  get free(): number {
    return freeBytes(this.#path);
  }

  /** Each state may double. */
  get reserve(): number {
    return BASE_RESERVE_BYTES + 2 * this.#stateBytes;
  }

  /** A job may use half of what is free, and must leave the reserve. */
  get neededForJob(): number {
    return 2 * this.reserve;
  }

  /** False too if the disk cannot be read. */
  get hasRoomForJob(): boolean {
    try {
      return this.free >= this.neededForJob;
    } catch {
      return false;
    }
  }

  reserveFor(stateBytes: number): Disposable {
    this.#stateBytes += stateBytes;
    return { [Symbol.dispose]: () => (this.#stateBytes -= stateBytes) };
  }

  /** Waits until that much is free, or the time is up. Gives what is free then. */
  async waitFor(bytes: number, waitMs: number, signal: AbortSignal): Promise<number> {
    for (let waited = 0; ; waited += POLL_MS) {
      const { free } = this;
      if (free >= bytes || waited >= waitMs || !(await pause(POLL_MS, signal))) return free;
    }
  }

  /** Gives what is free, or throws DiskFull. */
  async require(bytes: number, signal: AbortSignal): Promise<number> {
    const free = await this.waitFor(bytes, BRIEF_WAIT_MS, signal);
    if (free >= bytes) return free;
    throw new DiskFull(
      `The engine was not started: ${this.#path} has ${inMegabytes(free)} free, and the job needs ${inMegabytes(bytes)}.`,
    );
  }
}
