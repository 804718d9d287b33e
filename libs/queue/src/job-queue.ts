import { Consumer, type Message } from './consumer.js';
import type { Link, OpenLink } from './link.js';
import { openPostgres } from './postgres-link.js';
import { Producer } from './producer.js';
import { openRedis } from './redis-link.js';

const PING_QUEUE = 'ping';

/** Holds a message for each job that waits for a worker. Any server may take it, and the database decides the claim. */
export class JobQueue {
  readonly #producer = new Producer(() => this.#link());
  readonly #consumers = new Map<string, Consumer>();
  #closed = false;

  private constructor(private readonly openLink: OpenLink) {}

  /** Connects on first use, so a process can start while the store is down. Calls then reject within seconds. */
  static connect(url: string): JobQueue {
    if (/^rediss?:\/\//.test(url)) return new JobQueue(() => openRedis(url));
    if (/^postgres(ql)?:\/\//.test(url)) return new JobQueue(() => openPostgres(url));
    throw new Error('The URL of the queue must start with redis://, rediss:// or postgres://.');
  }

  /** Leaves out an id that is in the queue already. */
  async enqueue(queueName: string, ids: readonly string[]): Promise<void> {
    const messages = ids.map((jobId) => ({ name: 'job', data: null, opts: { jobId, removeOnFail: true } }));
    await this.#producer.use(queueName, (queue) => queue.addBulk(messages));
  }

  /** The messages that wait, and those that were taken and are not yet settled. */
  size(queueName: string): Promise<number> {
    return this.#producer.use(queueName, (queue) => queue.getJobCountByTypes('waiting', 'active'));
  }

  /** Waits a few seconds at most. Make one call at a time for each queue. */
  take(queueName: string): Promise<Message | undefined> {
    const consumer = this.#consumers.get(queueName) ?? new Consumer(queueName, () => this.#link());
    this.#consumers.set(queueName, consumer);
    return consumer.take();
  }

  async ping(): Promise<void> {
    await this.#producer.use(PING_QUEUE, (queue) => queue.isPaused());
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([this.#producer, ...this.#consumers.values()].map((end) => end.close()));
  }

  async #link(): Promise<Link> {
    if (this.#closed) throw new Error('The queue is closed.');
    return this.openLink();
  }
}
