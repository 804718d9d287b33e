import { type IQueueBackend, Queue } from 'bullmq';
import { ignore } from '#errors';
import { type Link, type OpenLink, withTimeout } from './link.js';

type BullQueue = Queue<null, null, string, null, null, string, IQueueBackend, object>;
type Action<Answer> = (queue: BullQueue) => Promise<Answer>;

interface Session {
  queues: Map<string, BullQueue>;
  link: Link;
}

/** The sending end of all queues. It connects on first use, and again after any failure. */
export class Producer {
  #session?: Promise<Session>;

  constructor(private readonly openLink: OpenLink) {}

  /** `action` must be safe to repeat. */
  async use<Answer>(name: string, action: Action<Answer>): Promise<Answer> {
    const reused = this.#session !== undefined;
    try {
      return await this.#attempt(name, action);
    } catch (error) {
      if (!reused) throw error;
      // The store may have restarted since the last call.
      return this.#attempt(name, action);
    }
  }

  async close(): Promise<void> {
    const closing = this.#session?.then(({ queues, link }) => {
      link.close();
      return Promise.all([...queues.values()].map((queue) => queue.close()));
    });
    this.#session = undefined;
    await closing?.catch(ignore);
  }

  async #attempt<Answer>(name: string, action: Action<Answer>): Promise<Answer> {
    const session = (this.#session ??= this.openLink().then((link) => ({ queues: new Map(), link })));
    try {
      return await withTimeout(session.then((opened) => action(queueOf(opened, name))));
    } catch (error) {
      if (this.#session === session) void this.close();
      throw error;
    }
  }
}

function queueOf({ queues, link }: Session, name: string): BullQueue {
  const queue: BullQueue = queues.get(name) ?? new Queue(name, link.options, link.backend).on('error', ignore);
  queues.set(name, queue);
  return queue;
}
