import { randomUUID } from 'node:crypto';
import { type IQueueBackend, type JobProgress, Worker } from 'bullmq';
import pTimeout from 'p-timeout';
import { ignore } from '#errors';
import { type Link, type OpenLink, withTimeout } from './link.js';

type BullWorker = Worker<null, null, string, IQueueBackend, JobProgress, object>;

/** BullMQ itself gives up on an empty queue after five seconds. */
const LONGEST_WAIT_MS = 15_000;
const IDLE_MS = 60_000;

/** A message is active only for the moment of a claim, so one that stays active has lost its taker. */
const STALLED_AFTER = { lockDuration: 2000, stalledInterval: 2000 };

/** Its taker calls one of the two. Neither rejects: a message that is not settled returns to its queue in seconds. */
export interface Message {
  readonly id: string;
  remove(): Promise<void>;
  putBack(): Promise<void>;
}

interface Session {
  worker: BullWorker;
  link: Link;
}

/** The receiving end of one queue. It connects on first use, and again after a failure or an idle minute. */
export class Consumer {
  #session?: Promise<Session>;
  #ended = new AbortController();
  #idle?: NodeJS.Timeout;

  constructor(
    private readonly name: string,
    private readonly openLink: OpenLink,
  ) {}

  async take(): Promise<Message | undefined> {
    clearTimeout(this.#idle);
    const { signal } = this.#ended;
    const token = randomUUID();
    try {
      const taking = (this.#session ??= this.#open(signal)).then(({ worker }) => worker.getNextJob(token));
      const job = await pTimeout(taking, { milliseconds: LONGEST_WAIT_MS, signal });
      this.#idle = setTimeout(() => void this.close(), IDLE_MS).unref();
      if (job?.id === undefined) return undefined;
      return {
        id: job.id,
        remove: () => withTimeout(job.moveToCompleted(null, token, false)).then(ignore, ignore),
        putBack: () => withTimeout(job.moveToWait(token)).then(ignore, ignore),
      };
    } catch (error) {
      if (!signal.aborted) void this.close();
      throw error;
    }
  }

  /** A `take` that is under way rejects with the reason. */
  async close(reason: unknown = new Error('The queue is closed.')): Promise<void> {
    const session = this.#session;
    clearTimeout(this.#idle);
    this.#session = undefined;
    this.#ended.abort(reason);
    this.#ended = new AbortController();
    await session
      ?.then(({ worker, link }) => withTimeout(worker.close(true)).finally(() => link.close()))
      .catch(ignore);
  }

  async #open(ended: AbortSignal): Promise<Session> {
    const link = await this.openLink();
    const worker: BullWorker = new Worker(
      this.name,
      null,
      { ...link.options, ...STALLED_AFTER, removeOnComplete: { count: 0 } },
      link.backend,
    );
    const end = (reason: unknown): void => void (ended.aborted || this.close(reason));
    worker.on('error', end).on('ioredis:close', () => end(new Error('The connection to the queue was lost.')));
    worker.startStalledCheckTimer().catch(end);
    return { worker, link };
  }
}
