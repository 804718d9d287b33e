import path from 'node:path';
import { pathToFileURL } from 'node:url';

/** The environment of a Node.js process whose clock is this far ahead. SIGUSR2 swings it as far the other way. */
export function skewedClock(seconds: number) {
  const preload = pathToFileURL(path.join(import.meta.dirname, 'skew-clock.mjs'));
  return { NODE_OPTIONS: `--import=${preload.href}`, CLOCK_SKEW_SECONDS: String(seconds) };
}
