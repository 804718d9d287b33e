import { expect, it } from 'vitest';
import { prioritised } from '../src/priorities.js';

/** Runs chains of these lengths, and gives the turns that it took. The queue is first in, first out within a priority. */
function turnsFor(chains: number[], slots: number) {
  const queued: { chainLength: number; priority: number }[] = [];
  let ready = chains.map((length) => ({ chainLength: length - 1 }));
  for (let turns = 0; ; turns++) {
    queued.push(...prioritised(ready, queued).map(({ job, priority }) => ({ ...job, priority })));
    const taken = queued.sort((a, b) => a.priority - b.priority).splice(0, slots);
    if (taken.length === 0) return turns;
    ready = taken
      .filter(({ chainLength }) => chainLength > 0)
      .map(({ chainLength }) => ({ chainLength: chainLength - 1 }));
  }
}

it('leaves no chain to run alone at the end', () => {
  expect(turnsFor([4, 4, 4, 4, 4], 2)).toBe(10);
});

it('lets a long chain pass jobs that nothing waits for', () => {
  expect(turnsFor([...Array(10).fill(1), 10], 2)).toBe(10);
});

it('starts every run at 1', () => {
  const added = [{ chainLength: 0 }, { chainLength: Infinity }, { chainLength: Infinity }];
  expect(prioritised(added, []).map(({ job, priority }) => [job.chainLength, priority])).toEqual([
    [Infinity, 1],
    [Infinity, 2],
    [0, 3],
  ]);
});
