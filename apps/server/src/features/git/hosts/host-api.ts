import { z } from 'zod';
import type { Fetch } from '#network';
import { printable } from '#printable';
import { Postponed, sendRequest } from '../../../platform/index.js';

const PAGE_SIZE = 100;
const MAX_PAGES = 100;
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
  token: string;
  signal: AbortSignal;
  /** Until when the host wants no requests, if it has said so. */
  pausedUntil?: Date | null;
  onPause?: (until: Date) => Promise<unknown>;
}

/** What the two hosts' APIs share: bearer tokens, JSON, `Link` headers and the ways of stating a rate limit. */
export class HostApi {
  constructor(private readonly access: HostAccess) {}

  async call<Reply>(schema: z.ZodType<Reply>, route: `${string} /${string}`, json?: object): Promise<Reply> {
    const [method = '', path] = route.split(' ');
    return (await this.#request(schema, method, new URL(this.access.apiUrl + path), json)).reply;
  }

  async *pages<Item>(item: z.ZodType<Item>, path: string): AsyncIterable<Item> {
    const url = new URL(`${this.access.apiUrl}${path}?per_page=${PAGE_SIZE}`);
    for (let page = 0; page < MAX_PAGES; page++) {
      const { reply, headers } = await this.#request(z.array(item), 'GET', url);
      yield* reply;
      const next = /<([^>]+)>; *rel="next"/.exec(headers.get('link') ?? '')?.[1];
      if (next === undefined) return;
      // A host behind a proxy may name itself wrongly, and the token must go to no other.
      url.search = new URL(next, url).search;
    }
    throw new Error(`${url.origin} has more than ${MAX_PAGES} pages of ${url.pathname}.`);
  }

  async #request<Reply>(
    schema: z.ZodType<Reply>,
    method: string,
    url: URL,
    json?: object,
  ): Promise<{ reply: Reply; headers: Headers }> {
    const { fetch, token, signal, pausedUntil, onPause } = this.access;
    if (pausedUntil && pausedUntil > new Date()) throw rateLimited(url, pausedUntil);
    const headers = { authorization: `Bearer ${token}`, accept: 'application/json' };
    const init = { method, headers, signal, body: JSON.stringify(json) };
    const { response, body } = await sendRequest(fetch, url, init, async (got) => ({
      response: got,
      body: await jsonIn(got),
    }));

    const complaint = Complaint.safeParse(body).data?.message ?? '';
    const until = pauseAskedFor(response, complaint);
    if (until) {
      this.access.pausedUntil = until;
      await onPause?.(until);
      throw rateLimited(url, until);
    }
    const request = `${method} ${url.origin}${url.pathname}`;
    if (!response.ok) {
      const words = printable(complaint.replaceAll(token, '(redacted)').slice(0, 300));
      throw new HostError(response.status, `${request} answered ${response.status}${words && ` (${words})`}.`);
    }
    const parsed = schema.safeParse(body);
    if (!parsed.success) throw new Error(`${request} did not answer as this kind of host does.`);
    return { reply: parsed.data, headers: response.headers };
  }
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
