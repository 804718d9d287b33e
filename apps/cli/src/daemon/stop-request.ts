/** npm passes on the Ctrl-C that the terminal has already delivered. */
const ECHO_MS = 1000;

/** Resolves at the first SIGTERM, SIGINT or SIGHUP. A later Ctrl-C ends the process at once. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    let firstAt: number | undefined;
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'] as const) {
      process.on(signal, () => {
        firstAt ??= Date.now();
        if (signal === 'SIGINT' && Date.now() - firstAt > ECHO_MS) process.exit(130);
        resolve();
      });
    }
  });
}
