import { useEffect, useState, useSyncExternalStore } from 'react';
import type { Run, RunEvent } from '#contracts';
import { cache, POLL_MS } from './cache.js';
import { connect } from './client.js';

const MIN_PAUSE_MS = 250;

type ResourceStep = Extract<RunEvent, { type: 'resource' }>;

/** By component, the resources that are being changed right now. */
export type InFlight = ReadonlyMap<string, readonly ResourceStep[]>;

const NOTHING: InFlight = new Map();

/** Reads the run again whenever its events tell of news, until it has ended. */
export function useLiveRun(run: Run): InFlight {
  const [inFlight, setInFlight] = useState(NOTHING);
  // A browser keeps only six connections to a server, so tabs in the background give theirs up.
  const isInView = useSyncExternalStore(onVisibilityChange, () => !document.hidden);
  const { id, finishedAt } = run;
  useEffect(() => {
    if (finishedAt || !isInView) return undefined;
    const leaving = new AbortController();
    void follow(id, setInFlight, leaving.signal);
    return () => leaving.abort();
  }, [id, finishedAt, isInView]);
  return finishedAt ? NOTHING : inFlight;
}

async function follow(id: string, show: (inFlight: InFlight) => void, signal: AbortSignal): Promise<void> {
  const inFlight = new Map<string, ResourceStep[]>();
  const refresh = paced(async () => {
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
      // Reading the run meets the same trouble, and the page tells of that.
      if (!signal.aborted) refresh();
      await sleep(POLL_MS);
    }
  }
}

/** Calls that come during a turn become one more turn. The slower the server answers, the less often it is asked. */
function paced(work: () => Promise<void>): () => void {
  let isWanted = false;
  let isWorking = false;
  async function takeTurns(): Promise<void> {
    isWorking = true;
    while (isWanted) {
      isWanted = false;
      const start = performance.now();
      await work();
      await sleep(Math.max(MIN_PAUSE_MS, 2 * (performance.now() - start)));
    }
    isWorking = false;
  }
  return () => {
    isWanted = true;
    if (!isWorking) void takeTurns();
  };
}

function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

function onVisibilityChange(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}
