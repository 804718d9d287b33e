interface Lane {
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
    const lane = this.#lanes.get(name) ?? { running: 0, waiting: [] };
    this.#lanes.set(name, lane);
    await new Promise<void>((resolve) => {
      lane.waiting.push(resolve);
      this.#startNext();
    });
    try {
      await work();
    } finally {
      this.#running--;
      if (--lane.running === 0 && lane.waiting.length === 0) this.#lanes.delete(name);
      this.#startNext();
    }
  }

  #startNext(): void {
    if (this.#running >= this.limits.inAll) return;
    const ready = [...this.#lanes].filter(([, lane]) => lane.waiting.length > 0 && lane.running < this.limits.perLane);
    const [next] = ready.sort(([, a], [, b]) => a.running - b.running);
    if (!next) return;
    const [name, lane] = next;
    this.#lanes.delete(name);
    this.#lanes.set(name, lane);
    this.#running++;
    lane.running++;
    lane.waiting.shift()?.();
  }
}
