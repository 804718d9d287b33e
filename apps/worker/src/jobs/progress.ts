import type { Logger } from 'pino';
import type { JournalEntry, Progress } from '#contracts';
import type { TranscriptSink } from '#engine';
import { pause } from '../repeat.js';
import { ServerUnavailable } from '../server/call.js';
import type { JobApi } from '../server/job-api.js';

const LOG_DELAY_MS = 300;
const BATCH_LOG_LENGTH = 128 * 1024;
const BATCH_EVENTS = 500;

/**
 * Sends the log in batches, and a resource's end at once: after a crash, that is what gives the id of one at risk. Its
 * start can wait, since a planned change that the server has heard nothing of counts as at risk too.
 */
export class ProgressReporter implements TranscriptSink {
  private readonly entries: string[] = [];
  private readonly events: JournalEntry[] = [];
  private readonly ending = new AbortController();
  private sequence = 0;
  private journalIsWhole = true;
  private timer: NodeJS.Timeout | undefined;
  private sending: Promise<void> | undefined;

  constructor(
    private readonly api: JobApi,
    private readonly logger: Logger,
  ) {}

  log(text: string): void {
    this.entries.push(text);
    this.sendSoon();
  }

  resource(event: JournalEntry): void {
    this.events.push(event);
    if (event.step === 'started') this.sendSoon();
    // The lines that were read with it then share its batch.
    else queueMicrotask(() => this.send());
  }

  /** Sends the rest. Throws if events are lost, since the server takes a result to mean that it has them all. */
  async finish(): Promise<void> {
    this.ending.abort();
    this.send();
    await this.sending;
    if (!this.journalIsWhole) throw new Error('The server did not get the whole journal of resources.');
  }

  /** As `finish`, but it gives back a last batch of log alone, which saves a call by going with the result. */
  async finishButForLast(): Promise<Progress | undefined> {
    const length = this.logLength();
    const isLast = !this.sending && this.events.length === 0 && length > 0 && length < BATCH_LOG_LENGTH;
    const last = isLast ? this.nextBatch() : undefined;
    await this.finish();
    return last;
  }

  private sendSoon(): void {
    this.timer ??= setTimeout(() => this.send(), LOG_DELAY_MS);
  }

  private send(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.hasPending()) this.sending ??= this.sendAll();
  }

  private hasPending(): boolean {
    return this.entries.length + this.events.length > 0;
  }

  private async sendAll(): Promise<void> {
    let reachable: boolean;
    do reachable = await this.deliver(this.nextBatch());
    while (reachable && this.cannotWait());
    this.sending = undefined;
    if (reachable && this.hasPending()) this.sendSoon();
  }

  private cannotWait(): boolean {
    if (this.ending.signal.aborted) return this.hasPending();
    return this.events.some(({ step }) => step !== 'started') || this.logLength() >= BATCH_LOG_LENGTH;
  }

  private logLength(): number {
    return this.entries.reduce((sum, entry) => sum + entry.length, 0);
  }

  private nextBatch(): Progress {
    let length = 0;
    const last = this.entries.findIndex((entry) => (length += entry.length) >= BATCH_LOG_LENGTH);
    const log = this.entries.splice(0, last < 0 ? Infinity : last + 1).join('');
    return { sequence: this.sequence++, log, resources: this.events.splice(0, BATCH_EVENTS) };
  }

  /** While the job runs, a batch waits for the server however long it is away. */
  private async deliver(batch: Progress): Promise<boolean> {
    for (;;) {
      try {
        await this.api.progress(batch);
        return true;
      } catch (error) {
        const unavailable = error instanceof ServerUnavailable;
        if (unavailable && (await pause(LOG_DELAY_MS, this.ending.signal))) continue;
        const resources = [...batch.resources, ...this.events];
        this.logger.error({ err: error, resources }, 'Could not report progress');
        if (unavailable && resources.length > 0) this.journalIsWhole = false;
        return !unavailable;
      }
    }
  }
}
