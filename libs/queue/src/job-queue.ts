import { PRIORITY_LIMIT } from 'bullmq';
import { ignore } from '#errors';
import { type Consumer, type Handler, QueueConsumer } from './consumer.js';
import { Producer } from './producer.js';
import { type OpenLink, storeAt } from './store.js';

const PING_QUEUE = 'ping';

/** Carries job ids from servers to workers. A message is only a hint: the server's answer to a claim decides. */
export class JobQueue {
  readonly #producers = new Map<string, Producer>();
  readonly #consumers: Consumer[] = [];
  #closed = false;

  private constructor(
    private readonly openLink: OpenLink,
    private readonly onError: (error: unknown) => void,
  ) {}

  /**
   * Connects on first use, so a process can start while the store is down.
   * `onError` is called when a handler throws, and once for each outage that a consumer meets.
   */
  static connect(url: string, onError: (error: unknown) => void = ignore): JobQueue {
    return new JobQueue(storeAt(url), onError);
  }

  /** Lower priorities, from 0, go first. Does nothing if the id is waiting; rejects in seconds if the store is down. */
  async enqueue(queueName: string, jobId: string, priority: number): Promise<void> {
    const options = { jobId, priority: Math.min(priority, PRIORITY_LIMIT), removeOnComplete: true, removeOnFail: true };
    await this.#producerOf(queueName).use((queue) => queue.add('job', null, options));
  }

  /** Runs at most `concurrency` handlers at a time, over all the queues. */
  consume(queueNames: string[], concurrency: number, handle: Handler): Consumer {
    const consumer = new QueueConsumer(this.openLink, { queueNames, concurrency, handle, onError: this.onError });
    this.#consumers.push(consumer);
    return consumer;
  }

  /** Rejects if the store does not answer. */
  async ping(): Promise<void> {
    await this.#producerOf(PING_QUEUE).use((queue) => queue.isPaused());
  }

  async close(): Promise<void> {
    await Promise.all(this.#consumers.map((consumer) => consumer.drain()));
    this.#closed = true;
    await Promise.all([...this.#producers.values()].map((producer) => producer.close()));
  }

  #producerOf(queueName: string): Producer {
    if (this.#closed) throw new Error('The queue is closed.');
    const producer = this.#producers.get(queueName) ?? new Producer(queueName, this.openLink);
    this.#producers.set(queueName, producer);
    return producer;
  }
}
