/** Followers hear of a finished job at least this soon, unless passes are slow. */
const LONGEST_REST_MS = 1000;
/** A run with jobs to spare rests this many times as long as its pass took. */
const REST_FOR_EACH_PASS = 20;

interface Rest {
  endings: number;
  enough: number;
  timer?: NodeJS.Timeout;
}

/**
 * A pass costs as much as its run is large, so one for each job would make large runs quadratic. While jobs still wait
 * for a worker, nothing is gained by making more: the next pass comes when half of them have been taken.
 */
export class Pacer {
  readonly #rests = new Map<string, Rest>();

  constructor(private readonly wake: (runId: string) => void) {}

  /** `pass` gives the number of the run's jobs that wait for a worker. */
  async around(runId: string, pass: () => Promise<number>): Promise<void> {
    clearTimeout(this.#rests.get(runId)?.timer);
    const rest: Rest = { endings: 0, enough: Infinity };
    this.#rests.set(runId, rest);
    const start = performance.now();
    rest.enough = (await pass()) / 2;
    if (rest.endings >= rest.enough) return this.#end(runId, rest);
    const duration = Math.max(LONGEST_REST_MS, (performance.now() - start) * REST_FOR_EACH_PASS);
    rest.timer = setTimeout(() => this.#end(runId, rest), duration).unref();
  }

  jobEnded(runId: string): void {
    const rest = this.#rests.get(runId);
    if (!rest) this.wake(runId);
    else if (++rest.endings >= rest.enough) this.#end(runId, rest);
  }

  #end(runId: string, { timer, endings }: Rest): void {
    clearTimeout(timer);
    this.#rests.delete(runId);
    if (endings > 0) this.wake(runId);
  }
}
