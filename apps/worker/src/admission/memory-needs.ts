import { LRUCache } from 'lru-cache';
import { MEGABYTE } from '../disk/measure.js';

/** What a job's need of memory is told from. */
export interface Demand {
  /** The same for every job of one component instance. */
  instance: string;
  /** The hashes of its providers' packages. */
  providers: readonly string[];
  stateBytes: number;
}

/** Bytes by part: a provider's hash for all its processes, and `ENGINE` for the job's other programs. */
export type Usage = ReadonlyMap<string, number>;
export const ENGINE = 'engine';

export interface Sighting {
  demand: Demand;
  peaks: Usage;
  /** False while it may have been seen only as it started. */
  isSettled: boolean;
}

/** For jobs that are larger than those before, and for peaks between two samples. */
const HEADROOM = 1.5;
/** The heap at which a Go program starts to save memory, by the `GOMEMLIMIT` that jobs get. */
const UNSEEN_PROVIDER = 1024 * MEGABYTE;
/** With its sandbox and its network. */
const SMALLEST_ENGINE = 128 * MEGABYTE;
/** Measured on a state of small resources, which take the most for their size. */
const ENGINE_PER_STATE_BYTE = 300;
const LARGEST_GUESS = 1024 * MEGABYTE;
/** How many jobs it takes for a peak to be forgotten. */
const RECENT_JOBS = { ofPart: 16, ofInstance: 4 };
const MAX_PARTS = 1000;
const MAX_INSTANCES = 20_000;

/** The memory that engines, providers and component instances have been seen to need. */
export class MemoryNeeds {
  readonly #parts = new LRUCache<string, number[]>({ max: MAX_PARTS });
  readonly #instances = new LRUCache<string, { recent: number[]; isSettled: boolean }>({ max: MAX_INSTANCES });

  /** Call it when a job's programs have ended. One that failed early can raise a need, but not lower it. */
  learn({ demand, peaks, isSettled }: Sighting): void {
    for (const [part, bytes] of peaks) {
      const recent = this.#parts.get(part) ?? [];
      if (isSettled || (recent.length > 0 && bytes > Math.max(...recent)))
        this.#parts.set(part, [...recent, bytes].slice(-RECENT_JOBS.ofPart));
    }
    const total = totalOf(peaks);
    const before = this.#instances.get(demand.instance) ?? { recent: [], isSettled: false };
    if (total <= (isSettled ? 0 : Math.max(0, ...before.recent))) return;
    const recent = [...before.recent, total].slice(-RECENT_JOBS.ofInstance);
    this.#instances.set(demand.instance, { recent, isSettled: isSettled || before.isSettled });
  }

  /** Takes in the jobs that are running, so that one which grows raises the need of its like at once. */
  estimator(running: readonly Sighting[]): (demand: Demand) => number {
    const largest = new Map<string, number>();
    const settled = new Set<string>();
    for (const { peaks, isSettled } of running) {
      for (const [part, bytes] of peaks) {
        largest.set(part, Math.max(bytes, largest.get(part) ?? 0));
        if (isSettled) settled.add(part);
      }
    }
    const seen = (part: string): number =>
      HEADROOM * Math.max(largest.get(part) ?? 0, ...(this.#parts.get(part) ?? []));
    const ofProvider = (hash: string): number =>
      Math.max(seen(hash), this.#parts.has(hash) || settled.has(hash) ? 0 : UNSEEN_PROVIDER);

    return ({ instance, providers, stateBytes }) => {
      const before = this.#instances.get(instance);
      const forState = before?.isSettled ? 0 : Math.min(ENGINE_PER_STATE_BYTE * stateBytes, LARGEST_GUESS);
      const engine = Math.max(seen(ENGINE), SMALLEST_ENGINE + forState);
      const parts = [...new Set(providers)].reduce((sum, hash) => sum + ofProvider(hash), engine);
      return Math.max(parts, HEADROOM * Math.max(0, ...(before?.recent ?? [])));
    };
  }
}

export function totalOf(usage: Usage): number {
  return [...usage.values()].reduce((sum, bytes) => sum + bytes, 0);
}
