import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Logger } from './logger.js';

/** It may give the time until its next run, in place of the usual. The signal is aborted when the server stops. */
type Work = (signal: AbortSignal) => Promise<number | void>;

/** Work that is repeated, and never overlaps itself. */
export class Loop {
  readonly #stopping = new AbortController();
  #timer?: NodeJS.Timeout;
  #last: Promise<void> = Promise.resolve();
  #waiting?: Promise<void>;

  constructor(
    private readonly work: Work,
    private readonly pauseMs: number,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Runs the work now, or after the run that is under way. Calls that have to wait share one run. It never rejects. */
  readonly run = (): Promise<void> => {
    this.#waiting ??= this.#last.then(() => {
      this.#waiting = undefined;
      return this.#runOnce();
    });
    return (this.#last = this.#waiting);
  };

  stop(): Promise<void> {
    this.#stopping.abort();
    clearTimeout(this.#timer);
    return this.#last;
  }

  async #runOnce(): Promise<void> {
    const { signal } = this.#stopping;
    clearTimeout(this.#timer);
    if (signal.aborted) return;
    const pauseMs = (await this.work(signal).catch(this.onError)) ?? this.pauseMs;
    if (!signal.aborted) this.#timer = setTimeout(() => void this.run(), pauseMs).unref();
  }
}

/** The server's loops. They stop first when it closes. */
@Injectable()
export class Periodic implements OnModuleDestroy {
  readonly loops: Loop[] = [];

  constructor(private readonly logger: Logger) {}

  /** Starts at once. A failure is logged with the message, and the loop goes on. */
  every(pauseMs: number, failureMessage: string, work: Work): Loop {
    const loop = new Loop(work, pauseMs, (err) => this.logger.warn({ err }, failureMessage));
    this.loops.push(loop);
    void loop.run();
    return loop;
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all(this.loops.map((loop) => loop.stop()));
  }
}
