import { EventEmitter, once } from 'node:events';
import type { Assignment } from '#contracts';

/** Decides when the worker may take another job. */
export abstract class Capacity {
  /** The worker asks for one job each time this resolves. Rejects when the signal is aborted. */
  abstract waitForRoom(signal: AbortSignal): Promise<void>;

  /** Counts a job that has been claimed, until the function that it gives is called. That may be called again. */
  abstract occupy(assignment: Assignment): () => void;
}

/** So many jobs at a time. */
export class FixedCapacity implements Capacity {
  readonly #taken = new Set<object>();
  readonly #events = new EventEmitter();

  constructor(private readonly count: number) {}

  async waitForRoom(signal: AbortSignal): Promise<void> {
    while (this.#taken.size >= this.count) await once(this.#events, 'released', { signal });
  }

  occupy(): () => void {
    const slot = {};
    this.#taken.add(slot);
    return () => {
      if (this.#taken.delete(slot)) this.#events.emit('released');
    };
  }
}
