import { setTimeout as sleep } from 'node:timers/promises';

/** Shared, since making a reason records a stack trace. */
const ENDED = new Error('The loop has ended.');

/** Runs `step` after each pause until it is disposed of, which waits for a running step. `step` must not reject. */
export function repeat(pauseMs: number, step: (ended: AbortSignal) => Promise<void>): AsyncDisposable {
  const ended = new AbortController();
  let running: Promise<unknown> | undefined;
  const timer = setTimeout(() => {
    running = step(ended.signal).then(() => ended.signal.aborted || timer.refresh());
  }, pauseMs);
  return {
    [Symbol.asyncDispose]: async () => {
      clearTimeout(timer);
      ended.abort(ENDED);
      await running;
    },
  };
}

/** False if the signal cut it short. */
export function pause(ms: number, signal: AbortSignal): Promise<boolean> {
  return sleep(ms, true, { signal }).catch(() => false);
}
