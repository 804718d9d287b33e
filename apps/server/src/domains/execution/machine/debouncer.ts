/** Followers hear of a finished job at least this soon, unless passes are slow. */
const MIN_TIMEOUT_MS = 1000;
/** While the run has queued jobs, its next pass waits at most this many times as long as the last one took. */
const DEBOUNCE_FACTOR = 20;

interface Pause {
  endings: number;
  enough: number;
  timer?: NodeJS.Timeout;
}

/**
 * A pass costs as much as its run is large, so one for each job would make large runs quadratic. While jobs still wait
 * for a worker, nothing is gained by making more: the next pass comes when half of them have been taken.
 */
export class Debouncer {
  readonly #pauses = new Map<string, Pause>();

  constructor(private readonly wake: (runId: string) => void) {}

  /** `pass` gives the number of the run's jobs that wait for a worker. */
  async around(runId: string, pass: () => Promise<number>): Promise<void> {
    clearTimeout(this.#pauses.get(runId)?.timer);
    const pause: Pause = { endings: 0, enough: Infinity };
    this.#pauses.set(runId, pause);
    const start = performance.now();
    pause.enough = (await pass()) / 2;
    if (pause.endings >= pause.enough) return this.#end(runId, pause);
    const duration = Math.max(MIN_TIMEOUT_MS, (performance.now() - start) * DEBOUNCE_FACTOR);
    pause.timer = setTimeout(() => this.#end(runId, pause), duration).unref();
  }

  jobEnded(runId: string): void {
    const pause = this.#pauses.get(runId);
    if (!pause) this.wake(runId);
    else if (++pause.endings >= pause.enough) this.#end(runId, pause);
  }

  #end(runId: string, { timer, endings }: Pause): void {
    clearTimeout(timer);
    this.#pauses.delete(runId);
    if (endings > 0) this.wake(runId);
  }
}
