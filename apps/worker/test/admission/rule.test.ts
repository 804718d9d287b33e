import { describe, expect, it } from 'vitest';
import { type JobLoad, jobToStop, nextToStart, type Reading, shortageOf } from '../../src/admission/rule.js';

const MB = 2 ** 20;

const job = (need: number, used: number, rest: Partial<JobLoad> = {}): JobLoad => ({
  stage: 'running',
  need: need * MB,
  used: used * MB,
  isNew: false,
  isRepeatable: false,
  ...rest,
});
const claimed = (need: number) => job(need, 0, { stage: 'claimed', isNew: true });
const waiting = (need: number) => job(need, 0, { stage: 'waiting' });
const plan = (need: number, used: number) => job(need, used, { isRepeatable: true });
const reading = (idleCores: number, available: number, rest: Partial<Reading> = {}): Reading => ({
  cores: 2,
  idleCores,
  eventLoopUse: 0.1,
  memory: [
    { limit: 24_102 * MB, available: 22_000 * MB },
    { limit: 2861 * MB, available: available * MB },
  ],
  freeTasks: Number.MAX_SAFE_INTEGER,
  freeDisk: 64_000 * MB,
  ...rest,
});

// From the debug log of `stackd dev` on two cores under a limit of 3 GB, as it deployed aws-30 and then slow-24.
const AWS = [job(324, 160), job(324, 153), job(324, 154), job(324, 146)];
const sleeping = (count: number) => Array.from({ length: count }, () => job(135, 31));
const RECORDED = [
  ['its first job, of unknown providers', reading(0.47, 2459), [claimed(1152)], 1152, 'memory'],
  ['a provider that it has not seen', reading(0.18, 2444), [plan(128, 0), plan(1152, 0)], 1152, 'memory'],
  ['four applies that wait for AWS', reading(0.78, 1582), AWS, 324, undefined],
  ['a fifth that has not grown yet', reading(0.78, 1582), [...AWS, claimed(324)], 324, 'memory'],
  ['nine that sleep', reading(1.41, 1994), sleeping(9), 135, undefined],
  [
    'two more that the reading lacks',
    reading(1.41, 1994),
    [...sleeping(9), claimed(135), claimed(135)],
    135,
    'processor',
  ],
  ['twelve that sleep', reading(1.28, 1858), sleeping(12), 135, undefined],
] as const;

/** How many jobs it holds after claiming all that it may on one reading. */
function afterBurst(now: Reading, jobs: readonly JobLoad[], need: number, isNew = true): JobLoad[] {
  const all = [...jobs];
  while (!shortageOf(now, all, need * MB)) all.push({ ...claimed(need), isNew });
  return all;
}

describe('on recorded readings', () => {
  it.each(RECORDED)('a worker knows whether it has room beside %s', (_, now, jobs, need, shortage) => {
    expect(shortageOf(now, jobs, need * MB)).toBe(shortage);
  });

  it.each(RECORDED)(
    'a burst beside %s fits the limit when fully grown, on any number of cores',
    (_, now, jobs, need) => {
      const all = afterBurst({ ...now, cores: 64, idleCores: 64 }, jobs, need);
      const growth = all.reduce((sum, each) => sum + each.need - each.used, 0);
      expect(now.memory[1]!.available - growth).toBeGreaterThan(256 * MB);
    },
  );
});

describe('a worker', () => {
  const roomy = (idleCores: number, rest: Partial<Reading> = {}) =>
    reading(idleCores, 0, { memory: [{ limit: 2 ** 40, available: 2 ** 40 }], ...rest });

  it('runs one job whatever it lacks', () => {
    const nothing = reading(0, 0, { freeTasks: 0, freeDisk: 0, eventLoopUse: 1 });
    expect(afterBurst(nothing, [], 5000)).toHaveLength(1);
    expect(nextToStart(nothing, [claimed(128), waiting(5000)])).toEqual(waiting(5000));
    expect(jobToStop(nothing, [plan(128, 2800), waiting(128)])).toBeUndefined();
  });

  it('runs a job for each core and one more while other programs take all the time', () => {
    expect(afterBurst(roomy(0, { cores: 4 }), [], 128)).toHaveLength(5);
  });

  it('takes about a job for each idle core before it looks again', () => {
    expect(afterBurst(roomy(5.5, { cores: 8 }), sleeping(20), 128)).toHaveLength(26);
  });

  it.each([
    [2, 32],
    [64, 256],
  ])('on %i cores holds at most %i idle jobs', (cores, jobs) => {
    expect(afterBurst(roomy(cores, { cores }), [], 128, false)).toHaveLength(jobs);
  });

  it.each([
    ['processor', { eventLoopUse: 0.9 }],
    ['tasks', { freeTasks: 100 }],
    ['disk', { freeDisk: 900 * MB }],
  ])('goes no further than its cores for want of %s', (shortage, lack) => {
    expect(shortageOf(roomy(2, lack), sleeping(2), 128 * MB)).toBeUndefined();
    expect(shortageOf(roomy(2, lack), sleeping(3), 128 * MB)).toBe(shortage);
  });

  it('lets no small job pass one that waits for memory', () => {
    const jobs = [...AWS, waiting(1152), waiting(128)];
    expect(nextToStart(reading(2, 1582), jobs)).toBeUndefined();
    expect(shortageOf(roomy(2), jobs, 128 * MB)).toBe('memory');
    expect(nextToStart(reading(2, 2200), jobs)).toEqual(waiting(1152));
  });

  it('stops its largest plan when half the margin is gone, and never an apply', () => {
    const jobs = [job(324, 1500), plan(324, 200), plan(324, 600)];
    expect(jobToStop(reading(0, 140), jobs)).toBeUndefined();
    expect(jobToStop(reading(0, 130), jobs)).toBe(jobs[2]);
    expect(jobToStop(reading(0, 0), AWS)).toBeUndefined();
  });
});
