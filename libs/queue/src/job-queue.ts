import { Consumer, type Message } from './consumer.js';
import { Producer } from './producer.js';
import { type OpenLink, storeAt } from './store.js';

const PING_QUEUE = 'ping';

/** Holds a message for each job that waits for a worker. Any server may take it, and the database decides the claim. */
export class JobQueue {
  readonly #producers = new Map<string, Producer>();
  readonly #consumers = new Map<string, Consumer>();
  #closed = false;

  private constructor(private readonly openLink: OpenLink) {}

  /** Connects on first use, so a process can start while the store is down. Calls then reject within seconds. */
  static connect(url: string): JobQueue {
    return new JobQueue(storeAt(url));
  }

  /** Leaves out an id that is in the queue already. */
  async enqueue(queueName: string, ids: readonly string[]): Promise<void> {
    const removed = { removeOnComplete: true, removeOnFail: true };
    const messages = ids.map((jobId) => ({ name: 'job', data: null, opts: { jobId, ...removed } }));
    await this.#producerOf(queueName).use((queue) => queue.addBulk(messages));
  }

  /** The messages that wait, and those that were taken and are not yet settled. */
  async size(queueName: string): Promise<number> {
    return this.#producerOf(queueName).use((queue) => queue.getJobCountByTypes('waiting', 'active'));
  }

  /** Waits a few seconds at most. Make one call at a time for each queue. */
  async take(queueName: string): Promise<Message | undefined> {
    return this.#endOf(this.#consumers, Consumer, queueName).take();
  }

  async ping(): Promise<void> {
    await this.#producerOf(PING_QUEUE).use((queue) => queue.isPaused());
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#consumers.values(), ...this.#producers.values()].map((end) => end.close()));
  }

  #producerOf(queueName: string): Producer {
    return this.#endOf(this.#producers, Producer, queueName);
  }

  #endOf<End>(ends: Map<string, End>, Kind: new (name: string, openLink: OpenLink) => End, queueName: string): End {
    if (this.#closed) throw new Error('The queue is closed.');
    const end = ends.get(queueName) ?? new Kind(queueName, this.openLink);
    ends.set(queueName, end);
    return end;
  }
}
