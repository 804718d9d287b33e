import type { HeldJob } from '../store/held-job.js';

type Outcome = HeldJob | 'none' | 'failed';

/** A worker's request, held open until it has a job or is ended. */
export class WaitingClaim {
  readonly answer: Promise<HeldJob | undefined>;
  /** The attempt that is under way. */
  attempt: Promise<Outcome> | undefined;
  #resolve!: (job: HeldJob | undefined) => void;
  #reject!: (error: unknown) => void;
  #isOver = false;

  constructor(
    readonly worker: string,
    readonly queues: readonly string[],
    private readonly startJob: () => Promise<HeldJob | undefined>,
  ) {
    this.answer = new Promise((resolve, reject) => ([this.#resolve, this.#reject] = [resolve, reject]));
  }

  waitsOn(queue: string): boolean {
    return !this.#isOver && this.queues.includes(queue);
  }

  /** An attempt that is under way finishes first, since the worker must hear of a job that it has got. */
  readonly end = (): void => {
    this.#isOver = true;
    if (!this.attempt) this.#resolve(undefined);
  };

  /** A job or a failure is the worker's answer. With neither, it goes on waiting. */
  tryToClaim(): Promise<Outcome> {
    return (this.attempt = this.#attempt());
  }

  async #attempt(): Promise<Outcome> {
    try {
      const job = await this.startJob();
      this.#isOver ||= job !== undefined;
      if (this.#isOver) this.#resolve(job);
      return job ?? 'none';
    } catch (error) {
      this.#isOver = true;
      this.#reject(error);
      return 'failed';
    } finally {
      this.attempt = undefined;
    }
  }
}
