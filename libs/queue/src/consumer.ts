import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type IQueueBackend, type JobProgress, Worker } from 'bullmq';
import pTimeout from 'p-timeout';
import { ignore } from '#errors';
import { Slots } from './slots.js';
import { withTimeout, type OpenLink } from './store.js';

type BullWorker = Worker<null, null, string, IQueueBackend, JobProgress, object>;

const RECONNECT_DELAY_MS = 500;
const LONGEST_WAIT_MS = 15_000;

/** A message is active only between being fetched and being removed, so one that stays active has lost its consumer. */
const STALLED_AFTER = { lockDuration: 2000, stalledInterval: 2000 };

export interface Consumer {
  /** Takes no more messages, and waits for the handlers that are running. */
  drain(): Promise<void>;
}

/** A handler that calls `releaseSlot` no longer counts against the concurrency. */
export type Handler = (jobId: string, releaseSlot: () => void) => Promise<void>;

interface Subscription {
  queueNames: string[];
  concurrency: number;
  handle: Handler;
  onError: (error: unknown) => void;
}

/**
 * Fetches by hand, because BullMQ's own loop cannot share one limit between queues. Each message is removed before its
 * handler starts: BullMQ then has nothing to retry, and the id is free even if this process freezes.
 */
export class QueueConsumer implements Consumer {
  readonly #draining = new AbortController();
  readonly #slots: Slots;
  readonly #loops: Promise<void>[];

  constructor(
    private readonly openLink: OpenLink,
    private readonly subscription: Subscription,
  ) {
    setMaxListeners(0, this.#draining.signal);
    this.#slots = new Slots(subscription.concurrency);
    this.#loops = subscription.queueNames.map((name) => this.#consume(name));
  }

  async drain(): Promise<void> {
    this.#draining.abort();
    await Promise.all(this.#loops);
    await this.#slots.idle();
  }

  async #consume(name: string): Promise<void> {
    const { signal } = this.#draining;
    let reported = false;
    while (!signal.aborted) {
      try {
        await this.#takeUntilFailure(name, () => (reported = false));
      } catch (error) {
        if (!signal.aborted && !reported) this.subscription.onError(error);
        reported = true;
        await sleep(RECONNECT_DELAY_MS, undefined, { signal }).catch(ignore);
      }
    }
  }

  async #takeUntilFailure(name: string, onConnected: () => void): Promise<void> {
    const link = await this.openLink();
    const worker: BullWorker = new Worker(name, null, { connection: link.connection, ...STALLED_AFTER }, link.backend);
    const ended = new AbortController();
    const end = (reason: unknown): void => ended.abort(reason);
    worker.on('error', end).on('ioredis:close', () => end(new Error('The connection to the queue was lost.')));
    this.#draining.signal.addEventListener('abort', end);
    try {
      await worker.startStalledCheckTimer();
      while (!this.#draining.signal.aborted) {
        await this.#slots.waitForFreeSlot(ended.signal);
        await this.#takeOne(worker, ended.signal);
        onConnected();
      }
    } finally {
      this.#draining.signal.removeEventListener('abort', end);
      await withTimeout(worker.close(true)).catch(ignore);
      link.close();
    }
  }

  async #takeOne(worker: BullWorker, signal: AbortSignal): Promise<void> {
    const token = randomUUID();
    const message = await pTimeout(worker.getNextJob(token), { milliseconds: LONGEST_WAIT_MS, signal });
    const jobId = message?.id;
    if (jobId === undefined) return;
    if (this.#slots.full) {
      // Another queue took the last slot during the wait. Some other worker may have room.
      await withTimeout(message.moveToWait(token));
      return;
    }
    const removed = withTimeout(message.moveToCompleted(null, token, false));
    const { handle, onError } = this.subscription;
    this.#slots.occupy((free) =>
      removed
        .catch(ignore)
        .then(() => handle(jobId, free))
        .catch(onError),
    );
    await removed;
  }
}
