import { MEGABYTE } from '../disk/measure.js';

/** What the worker has to spare at one moment. Sizes are in bytes. */
export interface Reading {
  /** How many it may use, rounded up. */
  cores: number;
  /** Since the reading before. */
  idleCores: number;
  /** How much of that time the worker's own event loop was busy, from 0 to 1. */
  eventLoopUse: number;
  /** The machine's, and that of each cgroup with a limit. */
  memory: Memory[];
  /** How many more processes and threads its cgroups allow. */
  freeTasks: number;
  /** Beyond the reserve for states. */
  freeDisk: number;
}

export interface Memory {
  limit: number;
  available: number;
}

export interface JobLoad {
  /** A job is `claimed` until its providers are known, and then `waiting` until it has the memory for them. */
  stage: 'claimed' | 'waiting' | 'running';
  /** The memory that it is expected to need, and what it has of that. */
  need: number;
  used: number;
  /** Too recent for the reading to show what it takes. */
  isNew: boolean;
  /** Whether it can be stopped and tried again, as an apply cannot. */
  isRepeatable: boolean;
}

export type Shortage = 'memory' | 'processor' | 'tasks' | 'disk' | 'ceiling';

/** Even a busy job spends part of its time waiting for the server, in gaps too short for a reading to fill. */
const EXTRA_JOBS = 1;
const MIN_IDLE_CORES = 0.15;
/** Heartbeats must not queue behind other work. */
const MAX_EVENT_LOOP_USE = 0.8;
/** Even an idle job costs the server its heartbeats. */
const CEILING = { perCore: 16, jobs: 256 };
/** The threads of an engine and a few providers. */
const TASKS_PER_JOB = 128;
/** The largest upload, remote source and saved plan. */
const DISK_PER_JOB = 1024 * MEGABYTE;
/** For the worker itself, the kernel, and whatever else shares the limit. */
const MARGIN = { bytes: 128 * MEGABYTE, share: 0.05 };

/**
 * Why the worker should not claim another job, which is expected to need that much memory. Until there are more jobs
 * than cores only memory counts, so that other programs cannot starve the worker.
 */
export function shortageOf(reading: Reading, jobs: readonly JobLoad[], need: number): Shortage | undefined {
  if (jobs.length === 0) return undefined;
  if (jobs.some(({ stage }) => stage === 'waiting') || spareMemory(reading, jobs) < need) return 'memory';
  if (jobs.length < reading.cores + EXTRA_JOBS) return undefined;

  const unseen = jobs.filter(({ isNew }) => isNew).length;
  if (jobs.length >= Math.min(CEILING.perCore * reading.cores, CEILING.jobs)) return 'ceiling';
  if (reading.idleCores - unseen < MIN_IDLE_CORES || reading.eventLoopUse > MAX_EVENT_LOOP_USE) return 'processor';
  if (reading.freeTasks < (unseen + 1) * TASKS_PER_JOB) return 'tasks';
  if (reading.freeDisk < (unseen + 1) * DISK_PER_JOB) return 'disk';
  return undefined;
}

/** The waiting job that may start its programs now. They go in order, so that small ones cannot starve a large one. */
export function nextToStart<Job extends JobLoad>(reading: Reading, jobs: readonly Job[]): Job | undefined {
  const next = jobs.find(({ stage }) => stage === 'waiting');
  const running = jobs.filter(({ stage }) => stage === 'running');
  return next && (running.length === 0 || spareMemory(reading, running) >= next.need) ? next : undefined;
}

/** Half the margin is gone, so some job has outgrown its need, or another program has grown. */
export function isShortOfMemory({ memory }: Reading): boolean {
  return memory.some((each) => each.available < marginOf(each) / 2);
}

/** The largest plan gives way, before the kernel picks a process of its own. */
export function jobToStop<Job extends JobLoad>(reading: Reading, jobs: readonly Job[]): Job | undefined {
  const running = jobs.filter(({ stage }) => stage === 'running');
  if (running.length < 2 || !isShortOfMemory(reading)) return undefined;
  return running.filter(({ isRepeatable }) => isRepeatable).sort((a, b) => b.used - a.used)[0];
}

/** What is left once each of the jobs has grown to its need. */
function spareMemory({ memory }: Reading, jobs: readonly JobLoad[]): number {
  const promised = jobs.reduce((sum, { need, used }) => sum + Math.max(0, need - used), 0);
  return Math.min(...memory.map((each) => each.available - marginOf(each))) - promised;
}

function marginOf({ limit }: Memory): number {
  return MARGIN.bytes + MARGIN.share * limit;
}
