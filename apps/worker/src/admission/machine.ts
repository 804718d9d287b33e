import { availableParallelism, cpus, totalmem } from 'node:os';
import { type CgroupLimits, findCgroupLimits } from './cgroups.js';
import { fieldOf, type ReadFile, readKernelFile } from './kernel-files.js';
import type { Memory, Reading } from './rule.js';

export type MachineReading = Omit<Reading, 'eventLoopUse' | 'freeDisk'>;

/** Limits can be changed while the worker runs. */
const LIMITS_TTL_MS = 10_000;
/** Of /proc/stat, on every architecture that Node runs on. */
const TICKS_PER_SECOND = 100;
const HOST = 'host';

/** Reads the processor time and memory that the machine and the worker's cgroups have to spare. */
export class Machine {
  #found: { at: number; limits: CgroupLimits; processors: number[] } | undefined;
  /** Seconds of processor time that went unused so far, on the machine and under each quota. */
  #last: { at: number; unused: Map<string, number> } | undefined;

  constructor(private readonly readFile: ReadFile = readKernelFile) {}

  /** `at` is in milliseconds. A first reading shows no idle cores. */
  read(at: number): MachineReading {
    if (!this.#found || at - this.#found.at > LIMITS_TTL_MS)
      this.#found = { at, limits: findCgroupLimits(this.readFile), processors: allowedProcessors(this.readFile) };
    const { limits, processors } = this.#found;
    const quotas = limits.cpu.map(({ limit }) => Math.ceil(limit));
    const cores = Math.min(processors.length || availableParallelism(), ...quotas);
    return {
      cores,
      // The kernel counts in ticks, so over a short time it can show more than there is.
      idleCores: Math.min(cores, this.#idleCores(at, limits, processors)),
      memory: [
        memoryOfHost(this.readFile),
        ...limits.memory.map((each) => ({ limit: each.limit, available: each.limit - each.used() })),
      ],
      freeTasks: Math.min(Number.MAX_SAFE_INTEGER, ...limits.tasks.map((each) => each.limit - each.used())),
    };
  }

  #idleCores(at: number, { cpu }: CgroupLimits, processors: number[]): number {
    const unused = new Map([[HOST, idleSeconds(this.readFile, processors)]]);
    for (const each of cpu) unused.set(`${each.folder} ${each.limit}`, (each.limit * at) / 1000 - each.used());
    const last = this.#last;
    this.#last = { at, unused };
    if (!last || at <= last.at) return 0;
    const gains = [...unused].map(([key, seconds]) => seconds - (last.unused.get(key) ?? seconds));
    return Math.max(0, Math.min(...gains) / ((at - last.at) / 1000));
  }
}

/** The numbers of those that the worker's affinity and cpuset allow. Empty off Linux. */
function allowedProcessors(read: ReadFile): number[] {
  const [, list = ''] = /^Cpus_allowed_list:\s*(\S+)/m.exec(read('/proc/self/status')) ?? [];
  const ranges = [...list.matchAll(/(\d+)(?:-(\d+))?/g)].map(([, first, last = first]) => ({
    first: Number(first),
    last: Number(last),
  }));
  // The list can name processors that are offline, which /proc/stat leaves out.
  const online = [...read('/proc/stat').matchAll(/^cpu(\d+) /gm)].map(([, number]) => Number(number));
  return online.filter((number) => ranges.some(({ first, last }) => first <= number && number <= last));
}

function idleSeconds(read: ReadFile, processors: number[]): number {
  if (processors.length === 0) return cpus().reduce((sum, { times }) => sum + times.idle, 0) / 1000;
  const lines = [...read('/proc/stat').matchAll(/^cpu(\d+) \d+ \d+ \d+ (\d+) (\d+)/gm)];
  return lines
    .filter(([, number]) => processors.includes(Number(number)))
    .reduce((sum, [, , idle, ioWait]) => sum + (Number(idle) + Number(ioWait)) / TICKS_PER_SECOND, 0);
}

/** Other systems count cached files as used, and jobs are not measured there. So their needs share half the memory. */
function memoryOfHost(read: ReadFile): Memory {
  const info = read('/proc/meminfo');
  const limit = fieldOf(info, 'MemTotal') ?? totalmem();
  return { limit, available: fieldOf(info, 'MemAvailable') ?? limit / 2 };
}
