import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { ignore } from '#errors';
import { Database } from '../../../platform/index.js';
import { WorkersService } from '../../workers/index.js';
import { RunStore } from '../store/run-store.js';
import { Debouncer } from './debouncer.js';
import { FairLimit } from './fair-limit.js';

/** Leaves most of the database's connections to requests, and a place to other stacks beside the busiest. */
const PASSES_AT_ONCE = { inAll: 4, perLane: 2 };

/** Moves a run on as far as it can go, and gives the number of its jobs that wait for a worker. It never rejects. */
type Pass = (runId: string) => Promise<number>;

/** Decides when this server makes a pass over a run: one at a time for each run, and a few at a time, shared between stacks. */
@Injectable()
export class RunWaker implements BeforeApplicationShutdown {
  readonly #limit = new FairLimit(PASSES_AT_ONCE);
  readonly #woken = new Set<string>();
  readonly #passes = new Map<string, Promise<void>>();
  readonly #debouncer = new Debouncer((runId) => this.wake(runId));
  #pass?: Pass;

  constructor(
    private readonly db: Database,
    private readonly runs: RunStore,
    private readonly workers: WorkersService,
  ) {}

  start(pass: Pass): void {
    this.#pass = pass;
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.#pass = undefined;
    await Promise.all(this.#passes.values());
  }

  /** However often a run is woken during a pass, one more pass follows. */
  wake(runId: string): void {
    if (!this.#pass) return;
    this.#woken.add(runId);
    if (!this.#passes.has(runId)) this.#passes.set(runId, this.#passWhileWoken(runId));
  }

  jobEnded(runId: string): void {
    this.#debouncer.jobEnded(runId);
  }

  /** But for those that wait for a person, or only for their turn at a worker: the end of that job will wake them. */
  async wakeAll(): Promise<void> {
    const inLine = { status: 'queued', queue: { in: await this.workers.liveQueues() } } as const;
    const NOT = { reason: null, stop: null, jobs: { some: inLine } };
    for (const id of await this.runs.unfinished(this.db, { status: { not: 'awaiting_approval' }, NOT })) this.wake(id);
  }

  async wakeAwaitingApproval(): Promise<void> {
    for (const id of await this.runs.unfinished(this.db, { status: 'awaiting_approval' })) this.wake(id);
  }

  async wakeRunsOf(deploymentId: string): Promise<void> {
    for (const id of await this.runs.unfinished(this.db, { deploymentId })) this.wake(id);
  }

  async #passWhileWoken(runId: string): Promise<void> {
    const pass = async (): Promise<number> => {
      this.#woken.delete(runId);
      return (await this.#pass?.(runId)) ?? 0;
    };
    const lane = await this.#laneOf(runId);
    do {
      await this.#limit.run(lane, () => this.#debouncer.around(runId, pass));
    } while (this.#woken.has(runId) && this.#pass);
    this.#passes.delete(runId);
  }

  /** All drift checks together count as one stack. If the run cannot be read, its pass will say so. */
  async #laneOf(runId: string): Promise<string> {
    const run = await this.runs.fixedParts(runId).catch(ignore);
    return run && run.kind !== 'drift' ? run.stackId : 'drift';
  }
}
