import { useEffect, useState, useSyncExternalStore } from 'react';
import type { Run, RunEvent } from '#contracts';
import { cache, POLL_MS } from './cache.js';
import { connect } from './client.js';

const MIN_PAUSE_MS = 250;

type ResourceStep = Extract<RunEvent, { type: 'resource' }>;

/** By component, the resources that are being changed right now. */
export type InFlight = ReadonlyMap<string, readonly ResourceStep[]>;

const NONE_IN_FLIGHT: InFlight = new Map();

/** Refetches the run on each of its events, until it has ended. */
export function useLiveRun(run: Run): InFlight {
  const [inFlight, setInFlight] = useState(NONE_IN_FLIGHT);
  // A browser keeps only six connections to a server, so background tabs close their event streams.
  const isInView = useSyncExternalStore(onVisibilityChange, () => !document.hidden);
  const { id, finishedAt } = run;
  useEffect(() => {
    if (finishedAt || !isInView) return undefined;
    const controller = new AbortController();
    void follow(id, setInFlight, controller.signal);
    return () => controller.abort();
  }, [id, finishedAt, isInView]);
  return finishedAt ? NONE_IN_FLIGHT : inFlight;
}

async function follow(id: string, show: (inFlight: InFlight) => void, signal: AbortSignal): Promise<void> {
  const inFlight = new Map<string, ResourceStep[]>();
  const refresh = throttled(async () => {
    show(new Map(inFlight));
    await cache.invalidateQueries({ queryKey: ['run', id] });
  });
  while (!signal.aborted) {
    try {
      for await (const event of connect({ signal }).events(id)) {
        if (event.type === 'resource') {
          const others = inFlight.get(event.component)?.filter(({ address }) => address !== event.address) ?? [];
          inFlight.set(event.component, event.step === 'started' ? [...others, event] : others);
        }
        refresh();
      }
      return;
    } catch {
      // The refetch fails in the same way, and the page shows that error.
      if (!signal.aborted) refresh();
      await sleep(POLL_MS);
    }
  }
}

/** Calls made while `work` runs are merged into one more run. The pause grows with the time that `work` took. */
function throttled(work: () => Promise<void>): () => void {
  let isPending = false;
  let isRunning = false;
  async function drain(): Promise<void> {
    isRunning = true;
    while (isPending) {
      isPending = false;
      const start = performance.now();
      await work();
      await sleep(Math.max(MIN_PAUSE_MS, 2 * (performance.now() - start)));
    }
    isRunning = false;
  }
  return () => {
    isPending = true;
    if (!isRunning) void drain();
  };
}

function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}
