import type { Logger } from 'pino';
import { type Assignment, isProblem } from '#contracts';
import type { StopSignals } from '#engine';
import { repeat } from '../repeat.js';
import type { JobApi } from '../server/job-api.js';

const MAX_HEARTBEAT_MS = 2000;

const STOP_REASONS = {
  cancelled: 'The job was cancelled.',
  timeLimit: 'The job reached its time limit. Raise the limit, or split the component.',
  leaseLost: 'The worker lost its lease on the job, because the server did not hear from it in time.',
  noSpace: 'It was short of disk space.',
  noMemory: 'The worker was almost out of memory, so the job gave way to others.',
  shutdown: 'The worker was shut down before the job finished. Start a new run.',
};

export class JobStopped extends Error {
  constructor(readonly why: keyof typeof STOP_REASONS) {
    super(STOP_REASONS[why]);
  }
}

/** Holds a job's lease, and decides when its engine is interrupted or killed. */
export class JobControl implements AsyncDisposable {
  readonly #interrupting = new AbortController();
  readonly #killing = new AbortController();
  readonly #timeLimit: NodeJS.Timeout;
  readonly #heartbeats: AsyncDisposable;
  #deadline: NodeJS.Timeout | undefined;
  #isReporting = false;

  readonly signals: StopSignals = { interrupt: this.#interrupting.signal, kill: this.#killing.signal };
  stopped: JobStopped | undefined;

  constructor(
    private readonly api: JobApi,
    { leaseSeconds, timeLimitSeconds }: Assignment,
    private readonly graceSeconds: number,
    private readonly logger: Logger,
  ) {
    this.#timeLimit = setTimeout(() => this.interrupt('timeLimit'), timeLimitSeconds * 1000);
    this.#heartbeats = repeat(Math.min((leaseSeconds * 1000) / 3, MAX_HEARTBEAT_MS), (ended) => this.#beat(ended));
  }

  interrupt(why: JobStopped['why']): void {
    this.interruptWithoutDeadline(why);
    this.#deadline ??= setTimeout(() => this.kill(why), this.graceSeconds * 1000);
  }

  /** The engine may take its time, until the job is interrupted for another reason. */
  interruptWithoutDeadline(why: JobStopped['why']): void {
    if (this.stopped || this.#isReporting) return;
    this.stopped = new JobStopped(why);
    this.logger.warn({ why }, 'Interrupting the job');
    this.#interrupting.abort(this.stopped);
  }

  kill(why: JobStopped['why']): void {
    this.stopped ??= new JobStopped(why);
    this.#killing.abort(this.stopped);
    // The steps around the engine listen only to this one.
    this.#interrupting.abort(this.stopped);
  }

  /** Nothing is left to interrupt. Heartbeats go on, and one is refused if the result overtakes it. */
  beginReport(): void {
    this.#isReporting = true;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#heartbeats[Symbol.asyncDispose]();
    clearTimeout(this.#timeLimit);
    clearTimeout(this.#deadline);
  }

  /** A failed heartbeat does not stop the job: an apply is safer finished than interrupted. */
  async #beat(ended: AbortSignal): Promise<void> {
    try {
      const { stop } = await this.api.heartbeat(ended);
      if (stop === 'interrupt') this.interrupt('cancelled');
      if (stop === 'kill') this.kill('cancelled');
    } catch (error) {
      if (isProblem(error, 'lease_lost', 'unauthenticated')) this.interrupt('leaseLost');
      else if (!ended.aborted) this.logger.warn({ err: error }, 'A heartbeat failed');
    }
  }
}
