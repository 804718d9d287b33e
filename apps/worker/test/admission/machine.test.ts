import { availableParallelism, totalmem } from 'node:os';
import { describe, expect, it } from 'vitest';
import { Machine } from '../../src/admission/machine.js';

const MB = 2 ** 20;
const NO_LIMIT = '9223372036854771712';

const statOf = (...idleTicks: number[]) =>
  ['cpu  1 0 1 99999 0 0 0 0 0 0', ...idleTicks.map((idle, n) => `cpu${n} 500 0 90 ${idle} 7 0 3 0 0 0`)].join('\n');
const HOST = {
  '/proc/meminfo': 'MemTotal:       16777216 kB\nMemFree:          102400 kB\nMemAvailable:    8388608 kB\n',
  '/proc/self/status': 'Name:\tnode\nCpus_allowed:\tff\nCpus_allowed_list:\t0-7\n',
  '/proc/stat': statOf(0, 0, 0, 0),
};
const ALL_IDLE = { '/proc/stat': statOf(100, 100, 100, 100) };
const OF_HOST = { limit: 16384 * MB, available: 8192 * MB };

/** The second of two readings, a second apart. */
function readingOf(files: Record<string, string>, later: Record<string, string> = {}, afterMs = 1000) {
  const shown = { ...HOST, ...files };
  const machine = new Machine((path) => shown[path] ?? '');
  machine.read(5000);
  Object.assign(shown, later);
  return machine.read(5000 + afterMs);
}
const within = (folder: string, files: Record<string, string | number>) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, `${text}\n`]));

describe('a machine without limits', () => {
  it('has the idle time of its processors, and its available memory', () => {
    const reading = readingOf({}, { '/proc/stat': statOf(100, 50, 0, 0) });
    expect(reading).toMatchObject({ cores: 4, idleCores: expect.closeTo(1.5), memory: [OF_HOST] });
  });

  it('leaves out the processors that the worker may not use', () => {
    const reading = readingOf(
      { '/proc/self/status': 'Cpus_allowed_list:\t1,3\n' },
      { '/proc/stat': statOf(99, 0, 99, 25) },
    );
    expect(reading).toMatchObject({ cores: 2, idleCores: 0.25 });
  });

  it('has half its memory for jobs where there is no /proc', () => {
    const memory = [{ limit: totalmem(), available: totalmem() / 2 }];
    expect(new Machine(() => '').read(0)).toMatchObject({ cores: availableParallelism(), idleCores: 0, memory });
  });
});

describe('cgroups of version 2', () => {
  const mount = {
    '/proc/self/mountinfo': '35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n',
  };
  const service = { ...mount, '/proc/self/cgroup': '0::/ci.slice/stackd.service\n' };
  const [slice, own] = ['/sys/fs/cgroup/ci.slice', '/sys/fs/cgroup/ci.slice/stackd.service'];
  const memoryStat = (anon: number) =>
    Object.entries({ anon, file: 2000, shmem: 10, file_mapped: 80, pagetables: 10, anon_thp: 4, slab_reclaimable: 300 })
      .map(([name, megabytes]) => `${name} ${megabytes * MB}`)
      .join('\n');

  it("give each limit up the tree with that cgroup's own use, less cached files", () => {
    const { memory } = readingOf({
      ...service,
      ...within(own, { 'memory.max': 'max', 'memory.high': 3000 * MB, 'memory.stat': memoryStat(400) }),
      ...within(slice, { 'memory.max': 4000 * MB, 'memory.high': 'max', 'memory.stat': memoryStat(3400) }),
    });
    expect(memory).toEqual([
      OF_HOST,
      { limit: 3000 * MB, available: 2500 * MB },
      { limit: 4000 * MB, available: 500 * MB },
    ]);
  });

  it("give what is left of an ancestor's quota, however idle the machine is", () => {
    const files = {
      ...service,
      ...within(own, { 'cpu.max': 'max 100000' }),
      ...within(slice, { 'cpu.max': '150000 100000', 'cpu.stat': 'usage_usec 1000000' }),
    };
    const later = { ...ALL_IDLE, ...within(slice, { 'cpu.stat': 'usage_usec 2250000' }) };
    expect(readingOf(files, later)).toMatchObject({ cores: 2, idleCores: 0.25 });
  });

  it('give no idle time under a quota while the machine is busy', () => {
    expect(readingOf({ ...service, ...within(own, { 'cpu.max': '200000 100000' }) }).idleCores).toBe(0);
  });

  it('are found at the top of a container, and read again when they change', () => {
    const limits = (megabytes: number) =>
      within('/sys/fs/cgroup', { 'memory.max': megabytes * MB, 'pids.max': 512, 'pids.current': 112 });
    const reading = readingOf({ ...mount, '/proc/self/cgroup': '0::/\n', ...limits(1000) }, limits(2000), 11_000);
    expect(reading).toMatchObject({ memory: [OF_HOST, { limit: 2000 * MB }], freeTasks: 400 });
  });
});

describe('cgroups of version 1', () => {
  const mounts = (root: string, ...controllers: string[]) =>
    [
      ...controllers.map((name) => `40 36 0:36 ${root} /sys/fs/cgroup/${name} rw,relatime - cgroup cgroup rw,${name}`),
      '46 36 0:42 / /sys/fs/cgroup/unified rw,relatime - cgroup2 cgroup2 rw',
    ].join('\n');
  const memoryStat = (limit: number | string, rss: number) =>
    `rss 0\nhierarchical_memory_limit ${limit}\ntotal_cache ${2000 * MB}\ntotal_rss ${rss * MB}\n` +
    `total_rss_huge ${2 * MB}\ntotal_shmem ${20 * MB}\ntotal_mapped_file ${80 * MB}`;
  const quota = { 'cpu.cfs_quota_us': 50_000, 'cpu.cfs_period_us': 100_000 };

  it('give the limit of an ancestor, beside an empty hierarchy of version 2', () => {
    const { memory } = readingOf({
      '/proc/self/cgroup': '4:memory:/jobs/one\n0::/\n',
      '/proc/self/mountinfo': mounts('/', 'memory'),
      ...within('/sys/fs/cgroup/memory', { 'memory.stat': memoryStat(NO_LIMIT, 9000) }),
      ...within('/sys/fs/cgroup/memory/jobs', { 'memory.stat': memoryStat(3000 * MB, 1900) }),
      ...within('/sys/fs/cgroup/memory/jobs/one', { 'memory.stat': memoryStat(3000 * MB, 400) }),
    });
    expect(memory.map(({ available }) => available / MB)).toEqual([8192, 2500, 1000]);
  });

  it("are found in a container, which has its own cgroup mounted under the host's name for it", () => {
    const files = {
      '/proc/self/cgroup': '4:memory:/docker/ab12\n2:cpu,cpuacct:/docker/ab12\n',
      '/proc/self/mountinfo': mounts('/docker/ab12', 'memory', 'cpu,cpuacct'),
      ...within('/sys/fs/cgroup/memory', { 'memory.stat': memoryStat(1000 * MB, 300) }),
      ...within('/sys/fs/cgroup/cpu,cpuacct', { ...quota, 'cpuacct.usage': 0 }),
    };
    const later = { ...ALL_IDLE, ...within('/sys/fs/cgroup/cpu,cpuacct', { 'cpuacct.usage': 0.25e9 }) };
    expect(readingOf(files, later)).toMatchObject({ cores: 1, idleCores: 0.25, memory: [{}, { available: 600 * MB }] });
  });

  it('count processor time in a controller that is mounted apart', () => {
    const files = {
      '/proc/self/cgroup': '2:cpuacct:/a\n1:cpu:/a\n',
      '/proc/self/mountinfo': mounts('/', 'cpuacct', 'cpu'),
      ...within('/sys/fs/cgroup/cpu', { ...quota, 'cpu.cfs_quota_us': -1 }),
      ...within('/sys/fs/cgroup/cpu/a', quota),
    };
    const later = { ...ALL_IDLE, ...within('/sys/fs/cgroup/cpuacct/a', { 'cpuacct.usage': 0.5e9 }) };
    expect(readingOf(files, later)).toMatchObject({ cores: 1, idleCores: 0 });
  });
});
