import { describe, expect, it } from 'vitest';
import { MemoryNeeds } from '../../src/admission/memory-needs.js';

const MB = 2 ** 20;
const demand = (instance: string, providers = ['aws'], stateBytes = 0) => ({ instance, providers, stateBytes });
const sighting = (instance: string, megabytes: Record<string, number>, isSettled = true) => ({
  demand: demand(instance),
  peaks: new Map(Object.entries(megabytes).map(([part, each]) => [part, each * MB])),
  isSettled,
});
function needsAfter(ended: ReturnType<typeof sighting>[], running: ReturnType<typeof sighting>[] = []) {
  const needs = new MemoryNeeds();
  for (const each of ended) needs.learn(each);
  return (...args: Parameters<typeof demand>) => needs.estimator(running)(demand(...args)) / MB;
}
const small = sighting('a', { engine: 30, aws: 160 });

describe("a job's need of memory", () => {
  it('has a gigabyte for each provider that has not been seen', () => {
    expect(needsAfter([])('b', ['aws', 'google', 'aws'])).toBe(128 + 2 * 1024);
    expect(needsAfter([small])('b', ['aws', 'google'])).toBe(128 + 240 + 1024);
  });

  it('is not lowered by a job that failed early, or has only just started', () => {
    const starting = sighting('a', { engine: 5, aws: 20 }, false);
    expect(needsAfter([starting], [starting])('b')).toBe(128 + 1024);
    expect(needsAfter([small, ...Array(20).fill(starting)])('b')).toBe(128 + 240);
  });

  it('is learnt from a long job before it ends', () => {
    expect(needsAfter([], [small])('b')).toBe(128 + 240);
  });

  it('rises at once when a running job of the same provider grows', () => {
    expect(needsAfter([small], [sighting('c', { aws: 600 }, false)])('b')).toBe(128 + 900);
  });

  it('forgets a large component for others, and remembers it for that one', () => {
    const large = sighting('large', { engine: 1000, aws: 400 });
    expect(needsAfter([large, small])('b')).toBe(2100);
    const later = needsAfter([large, sighting('large', { engine: 50 }), ...Array(16).fill(small)]);
    expect([later('b'), later('large')]).toEqual([128 + 240, 2100]);
  });

  it('remembers how far a plan had grown when it was stopped', () => {
    expect(needsAfter([sighting('a', { aws: 2000 }, false)])('a')).toBe(3000);
  });

  it('follows the size of the state until the component has been seen', () => {
    const need = needsAfter([small, sighting('unmeasured', {})]);
    expect([need('b', [], MB), need('unmeasured', [], 50 * MB), need('a', [], MB)]).toEqual([428, 1152, 285]);
  });
});
