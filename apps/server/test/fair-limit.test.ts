import { setImmediate as settle } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { FairLimit } from '../src/domains/execution/machine/fair-limit.js';

/** A task's lane is the first letter of its name. */
async function tasks(limits: { inAll: number; perLane: number }, names: string) {
  const limit = new FairLimit(limits);
  const started = new Map<string, () => void>();
  for (const name of names.split(' ')) void limit.run(name[0]!, () => new Promise((end) => started.set(name, end)));
  await settle();
  return {
    order: () => [...started.keys()].join(' '),
    async end(...ending: string[]) {
      for (const name of ending) {
        started.get(name)!();
        await settle();
      }
    },
  };
}

it('keeps a place from the busiest lane', async () => {
  expect((await tasks({ inAll: 4, perLane: 2 }, 'a1 a2 a3 a4 b1')).order()).toBe('a1 a2 b1');
});

it('gives a free place to the lane with the least running', async () => {
  const work = await tasks({ inAll: 3, perLane: 3 }, 'a1 a2 a3 a4 a5 b1 b2');
  await work.end('a1', 'b1', 'a2');
  expect(work.order()).toBe('a1 a2 a3 b1 b2 a4');
});

it('lets equals take turns', async () => {
  const work = await tasks({ inAll: 1, perLane: 1 }, 'x1 a1 a2 b1 b2 c1');
  await work.end('x1', 'a1', 'b1', 'c1', 'a2');
  expect(work.order()).toBe('x1 a1 b1 c1 a2 b2');
});

it('rests a long line only while another lane is at work', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const line = Array.from({ length: 20 }, (_, n) => `a${n + 1}`).join(' ');
  const work = await tasks({ inAll: 2, perLane: 1 }, `${line} b1`);
  vi.advanceTimersByTime(10);
  await work.end('b1', 'a1');
  expect(work.order()).toBe('a1 b1');
  await vi.advanceTimersByTimeAsync(30);
  expect(work.order()).toBe('a1 b1 a2');
  vi.advanceTimersByTime(2000);
  await work.end('a2');
  expect(work.order()).toBe('a1 b1 a2 a3');
});

it('frees the place of work that fails', async () => {
  const limit = new FairLimit({ inAll: 1, perLane: 1 });
  await expect(limit.run('a', () => Promise.reject(new Error('failed')))).rejects.toThrow('failed');
  await expect(limit.run('a', async () => {})).resolves.toBeUndefined();
});
