import { ConnectionError, isProblem } from '#contracts';
import { createStore } from './store.js';

/** Why the latest read got no answer. Undefined if it got one. */
export const outage = createStore<string | undefined>(undefined);

export function isOutage(error: unknown): boolean {
  return error instanceof ConnectionError || isProblem(error, 'unavailable');
}

export function noteRead(error?: Error): void {
  outage.update(() => (isOutage(error) ? error?.message : undefined));
}
