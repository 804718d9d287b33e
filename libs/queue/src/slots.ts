import { EventEmitter, once } from 'node:events';

/** The handlers that are running, over all of a consumer's queues. */
export class Slots {
  readonly #running = new Set<Promise<void>>();
  readonly #taken = new Set<object>();
  readonly #events = new EventEmitter().setMaxListeners(0);

  constructor(private readonly count: number) {}

  get full(): boolean {
    return this.#taken.size >= this.count;
  }

  /** `work` must not reject. It may free its slot before it ends. */
  occupy(work: (free: () => void) => Promise<void>): void {
    const slot = {};
    const free = (): void => {
      if (this.#taken.delete(slot)) this.#events.emit('freed');
    };
    this.#taken.add(slot);
    const running = work(free);
    this.#running.add(running);
    void running.then(() => {
      this.#running.delete(running);
      free();
    });
  }

  async waitForFreeSlot(signal: AbortSignal): Promise<void> {
    while (this.full) await once(this.#events, 'freed', { signal });
  }

  async idle(): Promise<void> {
    await Promise.all(this.#running);
  }
}
