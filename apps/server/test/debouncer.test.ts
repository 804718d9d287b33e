import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Debouncer } from '../src/domains/execution/machine/debouncer.js';

const wake = vi.fn();
let pacer: Debouncer;
const endJobs = (count: number) => Array.from({ length: count }, () => pacer.jobEnded('run'));

beforeEach(() => {
  vi.useFakeTimers();
  wake.mockClear();
  pacer = new Debouncer(wake);
});
afterEach(() => vi.useRealTimers());

it('wakes a run at once if none of its jobs waits for a worker', async () => {
  await pacer.around('run', async () => 0);
  expect(wake).not.toHaveBeenCalled();
  endJobs(1);
  expect(wake).toHaveBeenCalledExactlyOnceWith('run');
});

it('wakes a run when half of its backlog is gone, counting the jobs that ended during the pass', async () => {
  await pacer.around('run', async () => endJobs(2) && 10);
  endJobs(2);
  expect(wake).not.toHaveBeenCalled();
  endJobs(1);
  expect(wake).toHaveBeenCalledOnce();
});

it('loses no ending while the backlog stands still', async () => {
  await pacer.around('run', async () => 10);
  endJobs(1);
  vi.advanceTimersByTime(1000);
  expect(wake).toHaveBeenCalledOnce();
});

it('follows a pass with another if a job ended meanwhile and nothing waits', async () => {
  await pacer.around('run', async () => endJobs(1) && 0);
  expect(wake).toHaveBeenCalledOnce();
});
