import { EventEmitter, once } from 'node:events';
import type { Assignment } from '#contracts';

/** Decides when the worker may take another job. */
export abstract class Capacity {
  /** The worker asks for one job each time this resolves. Rejects when the signal is aborted. */
  abstract waitForRoom(signal: AbortSignal): Promise<void>;

  /** Counts a job that has been claimed, until its slot is released. */
  abstract occupy(assignment: Assignment): Slot;
}

export interface Slot {
  /** The ids of the programs that the job is running. */
  readonly processes: Set<number>;
  /** Resolves when the job may start its programs. */
  reserveMemory(request: MemoryRequest): Promise<void>;
  /** Releases it after the last engine command: the next job then starts while this one stores its results. */
  finish(): void;
  /** Releases it however far the job got, unless that has been done. */
  release(this: void): void;
}

export interface JobPrograms {
  providers: readonly { hash: string; directory: string }[];
  /** Whether it may run a `local-exec` provisioner. */
  hasProvisioners: boolean;
}

export interface MemoryRequest extends JobPrograms {
  signal: AbortSignal;
  onWait(bytes: number): void;
  /** Called if the job must give its memory back. An apply is never asked to. */
  stop(): void;
}

/** So many jobs at a time. */
export class FixedCapacity implements Capacity {
  readonly #taken = new Set<object>();
  readonly #events = new EventEmitter();

  constructor(private readonly count: number) {}

  async waitForRoom(signal: AbortSignal): Promise<void> {
    while (this.#taken.size >= this.count) await once(this.#events, 'released', { signal });
  }

  occupy(): Slot {
    const slot = {};
    this.#taken.add(slot);
    const release = (): void => {
      if (this.#taken.delete(slot)) this.#events.emit('released');
    };
    return { processes: new Set(), reserveMemory: () => Promise.resolve(), finish: release, release };
  }
}
