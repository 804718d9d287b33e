import { EventEmitter, once } from 'node:events';
import type { Logger } from 'pino';
import type { Assignment } from '#contracts';
import type { Capacity, MemoryRequest, Slot } from './capacity.js';
import { type Demand, MemoryNeeds } from './memory-needs.js';
import { MeteredJob } from './metered-job.js';
import {
  isShortOfMemory,
  type JobLoad,
  jobToStop,
  nextToStart,
  type Reading,
  type Shortage,
  shortageOf,
} from './rule.js';

const READING_MS = 100;
const RECENT_DEMANDS = 15;

type Load = JobLoad & { job: MeteredJob };

/** Admits jobs while the worker has processor time and memory to spare. It takes readings only while it has jobs. */
export class LoadCapacity implements Capacity {
  readonly #jobs = new Set<MeteredJob>();
  readonly #needs = new MemoryNeeds();
  readonly #events = new EventEmitter().setMaxListeners(0);
  #recentDemands: Demand[] = [];
  #last: { reading: Reading; at: number };
  #timer: NodeJS.Timeout | undefined;
  #shortage: Shortage | undefined;

  constructor(
    private readonly takeReading: () => Reading,
    private readonly logger: Logger,
  ) {
    this.#last = this.#read();
  }

  async waitForRoom(signal: AbortSignal): Promise<void> {
    while (this.#shortage) await once(this.#events, 'decided', { signal });
  }

  occupy(assignment: Assignment): Slot {
    const job = new MeteredJob(assignment);
    this.#jobs.add(job);
    if (!this.#timer) this.#last = this.#read();
    this.#timer ??= setInterval(() => this.#sample(), READING_MS).unref();
    this.#decide();
    return {
      processes: job.processes,
      reserveMemory: (request) => this.#reserve(job, request),
      finish: () => this.#release(job, true),
      release: () => this.#release(job, false),
    };
  }

  async #reserve(job: MeteredJob, request: MemoryRequest): Promise<void> {
    job.request = request;
    job.stage = 'waiting';
    this.#recentDemands = [...this.#recentDemands, job.demand].slice(-RECENT_DEMANDS);
    this.#decide();
    if (job.stage !== 'waiting') return;
    request.onWait(this.#assess().loads.find((load) => load.job === job)?.need ?? 0);
    while (job.stage === 'waiting') await once(this.#events, 'decided', { signal: request.signal });
  }

  #release(job: MeteredJob, isFinished: boolean): void {
    if (!this.#jobs.delete(job)) return;
    const { sighting } = job;
    if (job.stage === 'running') this.#needs.learn({ ...sighting, isSettled: sighting.isSettled || isFinished });
    this.#decide();
  }

  #sample(): void {
    if (this.#jobs.size === 0) {
      clearInterval(this.#timer);
      this.#timer = undefined;
      return;
    }
    // Jobs first: what they gain in between then counts twice, rather than not at all.
    for (const job of this.#jobs) job.measure(performance.now(), isShortOfMemory(this.#last.reading));
    this.#last = this.#read();
    this.#relieve();
    this.#decide();
  }

  #read(): { reading: Reading; at: number } {
    return { reading: this.takeReading(), at: performance.now() };
  }

  /** One job at a time, since the next reading may show that it was enough. */
  #relieve(): void {
    const { reading } = this.#last;
    const isEnding = ({ isStopped, processes }: MeteredJob): boolean => isStopped && processes.size > 0;
    if (!isShortOfMemory(reading) || [...this.#jobs].some(isEnding)) return;
    const others = this.#assess().loads.filter(({ job }) => !job.isStopped);
    const job = jobToStop(reading, others)?.job;
    if (!job) return;
    job.isStopped = true;
    job.request?.stop();
  }

  #decide(): void {
    const { reading } = this.#last;
    const { loads, typicalNeed } = this.#assess();
    for (let next; (next = nextToStart(reading, loads));) {
      next.stage = next.job.stage = 'running';
      next.job.since = performance.now();
      next.isNew = true;
    }
    const shortage = shortageOf(reading, loads, typicalNeed);
    if (shortage !== this.#shortage && this.logger.isLevelEnabled('debug')) {
      const jobs = loads.map((load) => ({ ...load, job: undefined }));
      this.logger.debug({ shortage, reading, jobs, typicalNeed }, shortage ? 'No room for a job' : 'Room for a job');
    }
    this.#shortage = shortage;
    this.#events.emit('decided');
  }

  /** A job whose providers are not known yet is taken to be like the middle one of those before it. */
  #assess(): { loads: Load[]; typicalNeed: number } {
    const jobs = [...this.#jobs];
    const needOf = this.#needs.estimator(jobs.map(({ sighting }) => sighting));
    const recent = this.#recentDemands.map((demand) => needOf(demand)).sort((a, b) => a - b);
    const typicalNeed = recent[recent.length >> 1] ?? needOf({ instance: '', providers: [''], stateBytes: 0 });
    const loads = jobs.map((job) => ({
      job,
      stage: job.stage,
      need: job.request ? needOf(job.demand) : typicalNeed,
      used: job.used,
      isNew: job.since > this.#last.at - READING_MS / 2,
      isRepeatable: job.isRepeatable,
    }));
    return { loads, typicalNeed };
  }
}
