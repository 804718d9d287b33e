import { WORKER_HEARTBEAT_MS } from '#contracts';

/** A worker counts as live through two missed heartbeats. */
export function liveSince(): Date {
  return new Date(Date.now() - 3 * WORKER_HEARTBEAT_MS);
}

/** A silent worker is listed for a while, so that an operator can see which one went away. */
export function listedSince(): Date {
  return new Date(Date.now() - 15 * 60_000);
}
