import { z } from 'zod';
import type { Fetch } from '#network';
import { printable } from '#printable';
import { Postponed, sendRequest } from '../../../platform/index.js';

export const MAX_PAGES = 100;
const MAX_REPLY_BYTES = 64 * 2 ** 20;
const PAUSE_MS = { least: 1000, unstated: 60_000, most: 3_600_000 };

const Complaint = z.object({ message: z.string() });

export class HostError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export interface HostAccess {
  fetch: Fetch;
  apiUrl: string;
  signal: AbortSignal;
  /** Until when the host wants no requests, if it has said so. */
  pausedUntil?: Date | null;
  onPause?: (until: Date) => Promise<unknown>;
}

export type HostRequest = Pick<RequestInit, 'method' | 'body'> & { headers?: Record<string, string> };

/** Carries the requests of both hosts' libraries. It keeps them to the API's origin and to the host's rate limit. */
export async function callHost(
  access: HostAccess,
  address: string,
  { method = 'GET', headers = {}, body }: HostRequest,
): Promise<{ json: unknown; headers: Headers }> {
  const { fetch, apiUrl, signal, pausedUntil, onPause } = access;
  // A host behind a proxy may name itself wrongly in a link, and the token must go to no other.
  const { pathname, search } = new URL(address);
  const url = Object.assign(new URL(apiUrl), { pathname, search });
  if (pausedUntil && pausedUntil > new Date()) throw rateLimited(url, pausedUntil);
  const { response, json } = await sendRequest(fetch, url, { method, headers, body, signal }, async (got) => ({
    response: got,
    json: await jsonIn(got),
  }));

  const complaint = Complaint.safeParse(json).data?.message ?? '';
  const until = pauseAskedFor(response, complaint);
  if (until) {
    access.pausedUntil = until;
    await onPause?.(until);
    throw rateLimited(url, until);
  }
  const request = `${method} ${url.origin}${url.pathname}`;
  if (!response.ok) {
    const token = headers.authorization?.split(' ')[1];
    const words = printable((token ? complaint.replaceAll(token, '(redacted)') : complaint).slice(0, 300));
    throw new HostError(response.status, `${request} answered ${response.status}${words && ` (${words})`}.`);
  }
  if (typeof json !== 'object' || !json) throw new Error(`${request} did not answer as this kind of host does.`);
  return { json, headers: response.headers };
}

/** The libraries' types say what a host should answer, and check nothing. */
export function checked<Reply>(schema: z.ZodType<Reply>, reply: unknown): Reply {
  const { data, error } = schema.safeParse(reply);
  if (!error) return data;
  const field = error.issues[0]?.path.join('.') || 'the body';
  throw new Error(`The API did not answer as this kind of host does: ${field} is missing or malformed.`);
}

function pauseAskedFor({ status, headers }: Response, complaint: string): Date | undefined {
  const header = (name: string): string | null => headers.get(`x-${name}`) ?? headers.get(name);
  const isSpent = header('ratelimit-remaining') === '0';
  const retryAfterMs = Number(headers.get('retry-after')) * 1000;
  // GitHub answers 403 both for a limit and for a missing permission.
  if (status !== 429 && !(status === 403 && (isSpent || retryAfterMs || /rate limit/i.test(complaint))))
    return undefined;
  const resetMs = isSpent && Number(header('ratelimit-reset')) * 1000;
  const ms = retryAfterMs || (resetMs ? resetMs - Date.now() : PAUSE_MS.unstated);
  return new Date(Date.now() + Math.min(Math.max(ms, PAUSE_MS.least), PAUSE_MS.most));
}

function rateLimited({ origin }: URL, until: Date): Postponed {
  return new Postponed(`The token has reached the rate limit of ${origin}.`, until);
}

/** Undefined for a reply that is no JSON, or is too long. */
async function jsonIn({ body }: Response): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    if ((size += chunk.length) > MAX_REPLY_BYTES) return undefined;
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    return undefined;
  }
}
