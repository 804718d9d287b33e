import { EventEmitter, once } from 'node:events';

/** The handlers that are running, over all of a consumer's queues. */
export class Slots {
  private readonly running = new Set<Promise<void>>();
  private readonly events = new EventEmitter().setMaxListeners(0);

  constructor(private readonly count: number) {}

  get full(): boolean {
    return this.running.size >= this.count;
  }

  /** `work` must not reject. */
  occupy(work: Promise<void>): void {
    this.running.add(work);
    void work.then(() => {
      this.running.delete(work);
      this.events.emit('freed');
    });
  }

  async vacancy(signal: AbortSignal): Promise<void> {
    while (this.full) await once(this.events, 'freed', { signal });
  }

  async idle(): Promise<void> {
    await Promise.all(this.running);
  }
}
