import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import { ignore } from '#errors';
import { TransientError } from './failure.js';

const BACKOFF = { retries: 3, minTimeout: 250, randomize: true };
const MAX_RETRY_AFTER_MS = 5000;

/** Does `work` again after a TransientError, a few times, until `signal` is aborted. */
export async function retrying<Result>(work: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
  const shouldRetry = async ({ error }: { error: Error }): Promise<boolean> => {
    if (!(error instanceof TransientError)) return false;
    await sleep(Math.min(error.retryAfterMs, MAX_RETRY_AFTER_MS), undefined, { signal }).catch(ignore);
    return !signal.aborted;
  };
  try {
    return await pRetry(work, { ...BACKOFF, shouldRetry });
  } catch (error) {
    if (!(error instanceof TransientError)) throw error;
    throw new TransientError(`${error.message} The host seems to be down or busy, so try again later.`);
  }
}

/** `Retry-After` is a number of seconds or a date. */
export function retryAfterMs(headers: Headers): number {
  const value = headers.get('retry-after') ?? '';
  return Math.max(/^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now() || 0, 0);
}
