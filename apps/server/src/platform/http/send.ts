import { type Fetch, fetchFailure } from '#network';

const TIME_LIMIT_MS = 20_000;

/**
 * One request with a time limit, which also covers `read`. No redirect is followed, since it would carry a secret to
 * an address that nobody chose. No error quotes the URL's path, the headers or the body.
 */
export async function sendRequest<Result>(
  fetch: Fetch,
  url: URL,
  init: Pick<RequestInit, 'method' | 'body'> & { headers: Record<string, string>; signal: AbortSignal },
  read: (response: Response) => Promise<Result>,
): Promise<Result> {
  // A signal from AbortSignal.timeout can be collected before it fires, if only AbortSignal.any refers to it.
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), TIME_LIMIT_MS);
  const signal = AbortSignal.any([init.signal, limit.signal]);
  const headers = { 'user-agent': 'stackd', 'content-type': 'application/json', ...init.headers };
  try {
    return await read(await fetch(url, { ...init, headers, signal, redirect: 'manual' }));
  } catch (error) {
    if (limit.signal.aborted) throw new Error(`${url.origin} did not answer within ${TIME_LIMIT_MS / 1000} s.`);
    throw fetchFailure(error, url.origin);
  } finally {
    clearTimeout(timer);
  }
}
