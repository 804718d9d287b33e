import type { Logger } from 'pino';
import type { JournalEntry, Progress } from '#contracts';
import type { TranscriptSink } from '#engine';
import { pause } from '../repeat.js';
import { ServerUnavailable } from '../server/call.js';
import type { JobApi } from '../server/job-api.js';

const LOG_DELAY_MS = 1000;
const RETRY_MS = 300;
const BATCH_LOG_LENGTH = 128 * 1024;
const BATCH_EVENTS = 500;

/**
 * Sends the log in batches, and a resource's end event at once, since after a crash it has the id of a resource at risk.
 * Start events can wait, because a planned change without events counts as at risk too.
 */
export class ProgressReporter implements TranscriptSink {
  readonly #entries: string[] = [];
  readonly #events: JournalEntry[] = [];
  readonly #ending = new AbortController();
  #debugLog: string | undefined;
  #sequence = 0;
  #journalIsComplete = true;
  #timer: NodeJS.Timeout | undefined;
  #sending: Promise<void> | undefined;

  constructor(
    private readonly api: JobApi,
    private readonly logger: Logger,
  ) {}

  log(text: string): void {
    this.#entries.push(text);
    this.#sendSoon();
  }

  /** Goes with the next batch. */
  debugLog(text: string): void {
    this.#debugLog = text;
    this.log('');
  }

  resource(event: JournalEntry): void {
    this.#events.push(event);
    if (event.step === 'started') this.#sendSoon();
    // The lines that were read with it then share its batch.
    else queueMicrotask(() => this.#send());
  }

  /** Sends the rest. Throws if events are lost, since the server takes a result to mean that it has them all. */
  async finish(): Promise<void> {
    this.#ending.abort();
    this.#send();
    await this.#sending;
    if (!this.#journalIsComplete) throw new Error('The server did not get the whole journal of resources.');
  }

  /** As `finish`, but returns a last batch that has only log text. Sending it with the result saves a call. */
  async finishAndTakeLastLog(): Promise<Progress | undefined> {
    const length = this.#logLength();
    const isLast = !this.#sending && this.#events.length === 0 && length > 0 && length < BATCH_LOG_LENGTH;
    const last = isLast ? this.#nextBatch() : undefined;
    await this.finish();
    return last;
  }

  #sendSoon(): void {
    this.#timer ??= setTimeout(() => this.#send(), LOG_DELAY_MS);
  }

  #send(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#hasPending()) this.#sending ??= this.#sendAll();
  }

  #hasPending(): boolean {
    return this.#entries.length + this.#events.length > 0;
  }

  async #sendAll(): Promise<void> {
    let reachable: boolean;
    do reachable = await this.#deliver(this.#nextBatch());
    while (reachable && this.#mustSendNow());
    this.#sending = undefined;
    if (reachable && this.#hasPending()) this.#sendSoon();
  }

  #mustSendNow(): boolean {
    if (this.#ending.signal.aborted) return this.#hasPending();
    return this.#events.some(({ step }) => step !== 'started') || this.#logLength() >= BATCH_LOG_LENGTH;
  }

  #logLength(): number {
    return this.#entries.reduce((sum, entry) => sum + entry.length, 0);
  }

  #nextBatch(): Progress {
    let length = 0;
    const last = this.#entries.findIndex((entry) => (length += entry.length) >= BATCH_LOG_LENGTH);
    const log = this.#entries.splice(0, last < 0 ? Infinity : last + 1).join('');
    const debugLog = this.#debugLog;
    this.#debugLog = undefined;
    return { sequence: this.#sequence++, log, resources: this.#events.splice(0, BATCH_EVENTS), debugLog };
  }

  /** While the job runs, a batch is retried for as long as the server is unavailable. */
  async #deliver(batch: Progress): Promise<boolean> {
    for (;;) {
      try {
        await this.api.progress(batch);
        return true;
      } catch (error) {
        const unavailable = error instanceof ServerUnavailable;
        if (unavailable && (await pause(RETRY_MS, this.#ending.signal))) continue;
        const resources = [...batch.resources, ...this.#events];
        this.logger.error({ err: error, resources }, 'Could not report progress');
        if (unavailable && resources.length > 0) this.#journalIsComplete = false;
        return !unavailable;
      }
    }
  }
}
