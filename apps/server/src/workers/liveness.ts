import { WORKER_HEARTBEAT_MS } from '#contracts';
import { fromNow } from '../database/clock.js';

/** A worker counts as live through two missed heartbeats. */
export function liveSince(): Date {
  return fromNow(-3 * WORKER_HEARTBEAT_MS);
}

/** A silent worker is listed for a while, so that an operator can see which one went away. */
export function listedSince(): Date {
  return fromNow(-15 * 60_000);
}
