import { setTimeout as sleep } from 'node:timers/promises';

const START_GRACE_MS = 5000;

/** npm passes on the Ctrl-C that the terminal has already delivered. */
const DUPLICATE_SIGNAL_MS = 1000;

/** Resolves at the first SIGTERM, SIGINT or SIGHUP. A later Ctrl-C ends the process at once. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    let firstAt: number | undefined;
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'] as const) {
      process.on(signal, () => {
        firstAt ??= Date.now();
        if (signal === 'SIGINT' && Date.now() - firstAt > DUPLICATE_SIGNAL_MS) process.exit(130);
        resolve();
      });
    }
  });
}

/** Runs a service until a stop is requested. A start that waits for some other process does not delay the stop. */
export async function serveUntilStopped(start: () => Promise<{ close(): Promise<void> }>): Promise<void> {
  const stop = stopRequested();
  const service = await Promise.race([start(), stop.then(() => sleep(START_GRACE_MS, undefined, { ref: false }))]);
  if (!service) process.exit(1);
  await stop;
  await service.close();
}
