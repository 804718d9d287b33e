/** A lane with so many waiting would keep the process busy, and slow every step of the others' work. */
const LONG_LINE = 16;
/** So while another lane was at work this recently, it rests for a multiple of the time that each piece took. */
const COMPANY_MS = 2000;
const REST_FACTOR = 3;
const MAX_REST_MS = 500;

interface Lane {
  /** When another lane last started something. */
  sharedAt: number;
  running: number;
  readonly waiting: (() => void)[];
}

/** Limits work that comes in lanes. A free place goes to the lane with the least running, and equals take turns. */
export class FairLimit {
  /** The one that had its turn longest ago first. */
  readonly #lanes = new Map<string, Lane>();
  #running = 0;

  constructor(private readonly limits: { inAll: number; perLane: number }) {}

  async run(name: string, work: () => Promise<void>): Promise<void> {
    const lane = this.#lanes.get(name) ?? { sharedAt: -Infinity, running: 0, waiting: [] };
    this.#lanes.set(name, lane);
    await new Promise<void>((resolve) => {
      lane.waiting.push(resolve);
      this.#startNext();
    });
    const start = performance.now();
    try {
      await work();
    } finally {
      this.#running--;
      const end = performance.now();
      const rests = lane.waiting.length >= LONG_LINE && end - lane.sharedAt < COMPANY_MS;
      if (rests) setTimeout(() => this.#leave(name, lane), Math.min((end - start) * REST_FACTOR, MAX_REST_MS));
      else this.#leave(name, lane);
      this.#startNext();
    }
  }

  #leave(name: string, lane: Lane): void {
    if (--lane.running === 0 && lane.waiting.length === 0) this.#lanes.delete(name);
    this.#startNext();
  }

  #startNext(): void {
    if (this.#running >= this.limits.inAll) return;
    const ready = [...this.#lanes].filter(([, lane]) => lane.waiting.length > 0 && lane.running < this.limits.perLane);
    const [next] = ready.sort(([, a], [, b]) => a.running - b.running);
    if (!next) return;
    const [name, lane] = next;
    this.#lanes.delete(name);
    for (const other of this.#lanes.values()) other.sharedAt = performance.now();
    this.#lanes.set(name, lane);
    this.#running++;
    lane.running++;
    lane.waiting.shift()?.();
  }
}
