import { setTimeout } from 'node:timers/promises';

/** Runs `step` after each pause until it is disposed of, which waits for a running step. `step` must not reject. */
export function repeat(pauseMs: number, step: (ended: AbortSignal) => Promise<void>): AsyncDisposable {
  const ended = new AbortController();
  const loop = (async () => {
    while (await pause(pauseMs, ended.signal)) await step(ended.signal);
  })();
  return {
    [Symbol.asyncDispose]: () => {
      ended.abort();
      return loop;
    },
  };
}

/** False if the signal cut it short. */
export function pause(ms: number, signal: AbortSignal): Promise<boolean> {
  return setTimeout(ms, true, { signal }).catch(() => false);
}
