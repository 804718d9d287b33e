import { type IQueueBackend, Queue } from 'bullmq';
import { ignore } from '#errors';
import { withTimeout, type Link, type OpenLink } from './store.js';

type BullQueue = Queue<null, null, string, null, null, string, IQueueBackend, object>;

interface Session {
  queue: BullQueue;
  link: Link;
}

/** The sending end of one queue. It connects on first use, and again after any failure. */
export class Producer {
  #session?: Promise<Session>;

  constructor(
    private readonly name: string,
    private readonly openLink: OpenLink,
  ) {}

  /** `action` must be safe to repeat. */
  async use<Answer>(action: (queue: BullQueue) => Promise<Answer>): Promise<Answer> {
    const reused = this.#session !== undefined;
    try {
      return await this.#attempt(action);
    } catch (error) {
      if (!reused) throw error;
      // The store may have restarted since the last call.
      return this.#attempt(action);
    }
  }

  async close(): Promise<void> {
    const closing = this.#session?.then(({ queue, link }) => {
      link.close();
      return queue.close();
    });
    this.#session = undefined;
    await closing?.catch(ignore);
  }

  async #attempt<Answer>(action: (queue: BullQueue) => Promise<Answer>): Promise<Answer> {
    const session = (this.#session ??= this.#open());
    try {
      return await withTimeout(session.then(({ queue }) => action(queue)));
    } catch (error) {
      if (this.#session === session) void this.close();
      throw error;
    }
  }

  async #open(): Promise<Session> {
    const link = await this.openLink();
    const queue: BullQueue = new Queue(this.name, link.options, link.backend);
    queue.on('error', ignore);
    return { queue, link };
  }
}
