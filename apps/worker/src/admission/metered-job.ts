import type { Assignment } from '#contracts';
import type { MemoryRequest } from './capacity.js';
import { type Demand, type Sighting, totalOf } from './memory-needs.js';
import { usageOf } from './process-memory.js';
import type { JobLoad } from './rule.js';

/** A job is measured less often as it ages, since an old one mostly waits for its cloud. */
const MEASURE_EVERY = { shareOfAge: 0.1, atMostMs: 1000 };
/** By then its providers have started and been configured. */
const SETTLED_AFTER_MS = 10_000;

/** Counts as a provider that is never seen: no plan runs a provisioner, and each may run any program. */
const PROVISIONERS = 'provisioners';

/** One claimed job, and the memory that its programs have been seen to take. */
export class MeteredJob {
  stage: JobLoad['stage'] = 'claimed';
  /** When it was claimed, and then when it was let start. */
  since = performance.now();
  used = 0;
  request: MemoryRequest | undefined;
  isStopped = false;
  readonly processes = new Set<number>();
  readonly #peaks = new Map<string, number>();
  /** From the first time that it was seen with a program to the last. */
  #seen: { from: number; to: number } | undefined;

  constructor(private readonly assignment: Assignment) {}

  get isRepeatable(): boolean {
    return this.assignment.task.kind !== 'apply';
  }

  get demand(): Demand {
    const { task, state } = this.assignment;
    const providers = this.request?.providers.map(({ hash }) => hash) ?? [];
    if (this.request?.hasProvisioners) providers.push(PROVISIONERS);
    return { instance: task.directoryName, providers, stateBytes: state?.length ?? 0 };
  }

  get sighting(): Sighting {
    return { demand: this.demand, peaks: this.#peaks, isSettled: this.#age > SETTLED_AFTER_MS };
  }

  /** `isUrgent` measures it whatever its age. */
  measure(now: number, isUrgent: boolean): void {
    const pause = Math.min(MEASURE_EVERY.shareOfAge * this.#age, MEASURE_EVERY.atMostMs);
    if (!this.request || (this.#seen && now - this.#seen.to < pause && !isUrgent)) return;
    const usage = usageOf(this.processes, this.request.providers);
    for (const [part, bytes] of usage) this.#peaks.set(part, Math.max(bytes, this.#peaks.get(part) ?? 0));
    this.used = totalOf(usage);
    if (usage.size > 0) this.#seen = { from: this.#seen?.from ?? now, to: now };
  }

  get #age(): number {
    return this.#seen ? this.#seen.to - this.#seen.from : 0;
  }
}
