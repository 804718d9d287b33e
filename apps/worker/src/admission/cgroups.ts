import { posix } from 'node:path';
import { fieldOf, type ReadFile, sumOfFields } from './kernel-files.js';

export interface CgroupLimit {
  folder: string;
  limit: number;
  used(): number;
}

/** Those of the worker's cgroups and of their ancestors, where a sibling's use counts too. */
export interface CgroupLimits {
  /** In bytes. */
  memory: CgroupLimit[];
  /** The limit is in cores, and the use in seconds so far. */
  cpu: CgroupLimit[];
  /** Processes and threads. */
  tasks: CgroupLimit[];
}

interface Hierarchy {
  version: 1 | 2;
  /** The worker's own cgroup, and then each ancestor that it can see. */
  folders: string[];
}

/**
 * The fields of `memory.stat` that the kernel cannot take back, or only by making programs thrash. A cgroup's total use
 * would not do: it counts cached files, and so stays near the limit once a large provider has been installed.
 */
const MEMORY_IN_USE = {
  1: ['total_rss', 'total_shmem', 'total_mapped_file', 'total_unevictable'],
  2: ['anon', 'shmem', 'file_mapped', 'unevictable', 'kernel_stack', 'pagetables', 'slab_unreclaimable', 'sock'],
};

export function findCgroupLimits(read: ReadFile): CgroupLimits {
  const [memberships, mounts] = [read('/proc/self/cgroup'), read('/proc/self/mountinfo')];
  const find = (controller: string): Hierarchy => hierarchyOf(controller, memberships, mounts);
  const limited = (limits: CgroupLimit[]): CgroupLimit[] =>
    limits.filter(({ limit }) => limit > 0 && limit < Number.MAX_SAFE_INTEGER);
  return {
    memory: limited(memoryLimits(find('memory'), read)),
    cpu: limited(cpuLimits(find('cpu'), find('cpuacct'), read)),
    tasks: limited(taskLimits(find('pids'), read)),
  };
}

function memoryLimits({ version, folders }: Hierarchy, read: ReadFile): CgroupLimit[] {
  return folders.map((folder) => {
    const stat = (): string => read(`${folder}/memory.stat`);
    const limit =
      version === 1
        ? // It takes in the ancestors that a container cannot see.
          (fieldOf(stat(), 'hierarchical_memory_limit') ?? limitIn(read(`${folder}/memory.limit_in_bytes`)))
        : // Beyond `memory.high` the kernel stalls the whole cgroup.
          Math.min(limitIn(read(`${folder}/memory.max`)), limitIn(read(`${folder}/memory.high`)));
    return { folder, limit, used: () => sumOfFields(stat(), MEMORY_IN_USE[version]) };
  });
}

function cpuLimits({ version, folders }: Hierarchy, accounting: Hierarchy, read: ReadFile): CgroupLimit[] {
  return folders.map((folder, level) => {
    if (version === 2) {
      const [quota = '', period] = read(`${folder}/cpu.max`).split(' ');
      const used = (): number => (fieldOf(read(`${folder}/cpu.stat`), 'usage_usec') ?? 0) / 1e6;
      return { folder, limit: limitIn(quota) / Number(period), used };
    }
    const limit = limitIn(read(`${folder}/cpu.cfs_quota_us`)) / Number(read(`${folder}/cpu.cfs_period_us`));
    // Version 1 counts the time in a controller of its own, which may be mounted apart.
    const counted = accounting.folders[level] ?? accounting.folders.at(-1) ?? folder;
    return { folder, limit, used: () => Number(read(`${counted}/cpuacct.usage`)) / 1e9 };
  });
}

function taskLimits({ folders }: Hierarchy, read: ReadFile): CgroupLimit[] {
  return folders.map((folder) => ({
    folder,
    limit: limitIn(read(`${folder}/pids.max`)),
    used: () => Number(read(`${folder}/pids.current`)),
  }));
}

/** No limit is written as `max` or -1, or has no file. */
function limitIn(text: string): number {
  return /^\d+\s*$/.test(text) ? Number(text) : Infinity;
}

/** A machine can have both versions mounted. A controller is then of version 2 unless version 1 has it. */
function hierarchyOf(controller: string, memberships: string, mounts: string): Hierarchy {
  const groups = [...memberships.matchAll(/^\d+:([^:]*):(.+)$/gm)].map(([, names = '', path = '']) => ({
    names,
    path,
  }));
  const hasController = (list: string): boolean => list.split(',').includes(controller);
  const legacy = groups.find(({ names }) => hasController(names));
  const path = (legacy ?? groups.find(({ names }) => names === ''))?.path;
  const version = legacy ? 1 : 2;

  const candidates = [...mounts.matchAll(/^\S+ \S+ \S+ (\S+) (\S+) .* - (cgroup2?) \S+ (\S+)$/gm)]
    .filter(([, , , type, options = '']) => (legacy ? type === 'cgroup' && hasController(options) : type === 'cgroup2'))
    .map(([, root = '', point = '']) => ({ point: unescaped(point), steps: stepsBetween(unescaped(root), path) }));
  const mount = candidates.find(({ steps }) => steps) ?? candidates[0];
  if (!mount) return { version, folders: [] };
  const { point, steps = [] } = mount;
  const below = steps.map((_, index) => posix.join(point, ...steps.slice(0, index + 1)));
  return { version, folders: [point, ...below].reverse() };
}

/** Undefined if the cgroup lies outside what is mounted. */
function stepsBetween(root: string, path = '/'): string[] | undefined {
  const steps = posix.relative(root, path).split('/').filter(Boolean);
  return steps.includes('..') ? undefined : steps;
}

function unescaped(path: string): string {
  return path.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));
}
