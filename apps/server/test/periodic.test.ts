import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { Loop } from '../src/platform/periodic.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const takes = (ms: number) => vi.fn((_signal: AbortSignal) => new Promise<void>((resolve) => setTimeout(resolve, ms)));

it('pauses between runs, for as long as the work says, and goes on after a failure', async () => {
  const work = vi.fn().mockRejectedValueOnce('outage').mockResolvedValueOnce(10).mockResolvedValue(undefined);
  const onError = vi.fn();
  await new Loop(work, 100, onError).run();
  await vi.advanceTimersByTimeAsync(209);
  expect(work).toHaveBeenCalledTimes(3);
  expect(onError.mock.calls).toEqual([['outage']]);
});

it('answers all calls that come during a run with one more', async () => {
  const work = takes(50);
  const loop = new Loop(work, 1000, vi.fn());
  void loop.run();
  await vi.advanceTimersByTimeAsync(10);
  for (let calls = 0; calls < 3; calls++) void loop.run();
  await vi.advanceTimersByTimeAsync(39);
  expect(work).toHaveBeenCalledTimes(1);
  await vi.advanceTimersByTimeAsync(500);
  expect(work).toHaveBeenCalledTimes(2);
});

it('tells the work to stop, waits for it, and starts no more', async () => {
  const work = takes(50);
  const loop = new Loop(work, 10, vi.fn());
  void loop.run();
  await vi.advanceTimersByTimeAsync(10);
  const stopped = vi.fn();
  void loop.stop().then(stopped);
  await vi.advanceTimersByTimeAsync(39);
  expect([work.mock.calls[0]![0].aborted, stopped.mock.calls.length]).toEqual([true, 0]);
  await vi.advanceTimersByTimeAsync(500);
  await loop.run();
  expect([work.mock.calls.length, stopped.mock.calls.length]).toEqual([1, 1]);
});
