import { isIPv4 } from 'node:net';
import type { z } from 'zod';
import type { SourceCredentials } from '../settings.js';
import { ignore } from '#errors';
import { type Fetch, fetchFailure, isTransientStatus, retryAfterMs, retrying, TransientError } from '#network';

const MAX_REDIRECTS = 10;
const MAX_JSON_BYTES = 32 * 1024 * 1024;

export function isLoopback({ hostname }: URL): boolean {
  return hostname === 'localhost' || hostname === '[::1]' || (isIPv4(hostname) && hostname.startsWith('127.'));
}

/** A URL for people to read. The user, the password and the query can all be secret. */
export function displayUrl(url: URL): string {
  return `${url.protocol}//${url.host}${url.pathname}`;
}

export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

export interface Reply {
  /** Where the last redirect led. */
  readonly url: URL;
  readonly headers: Headers;
  /** Throws once more than `maxBytes` have come. */
  chunks(maxBytes: number): AsyncIterable<Uint8Array>;
}

/** The host refused, and would do so again. */
export class StatusError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** GET requests that share one time limit. Each request, also after a redirect, carries only its own host's credentials. */
export class HttpClient {
  constructor(
    private readonly fetch: Fetch,
    private readonly signal: AbortSignal,
    private readonly credentials: SourceCredentials = {},
  ) {}

  /** After a failure that may pass, also in mid-reply, it asks again and calls `read` again. */
  get<Result>(start: URL, read: (reply: Reply) => Promise<Result> | Result): Promise<Result> {
    return retrying(async () => {
      const { url, response } = await this.#follow(start, (next) => this.#authorization(next, start));
      try {
        if (!response.ok) throw refusal(url, response);
        const { headers } = response;
        return await read({ url, headers, chunks: (maxBytes) => this.#chunks(url, response, maxBytes) });
      } finally {
        await response.body?.cancel().catch(ignore);
      }
    }, this.signal);
  }

  /** `url` is where the last redirect led. */
  json<Shape>(start: URL, schema: z.ZodType<Shape>): Promise<{ url: URL; body: Shape }> {
    return this.get(start, async (reply) => ({ url: reply.url, body: await jsonOf(reply, schema) }));
  }

  bytes(start: URL, maxBytes: number): Promise<Buffer> {
    return this.get(start, (reply) => bytesOf(reply, maxBytes));
  }

  /** Where a URL's redirects end, whatever is answered there. Only its own origin gets the `authorization`. */
  async redirectsFrom(start: URL, authorization: string | undefined): Promise<URL> {
    const { url, response } = await this.#follow(start, ({ origin }) =>
      origin === start.origin ? authorization : undefined,
    );
    await response.body?.cancel();
    return url;
  }

  async #follow(start: URL, authorize: (url: URL) => string | undefined): Promise<{ url: URL; response: Response }> {
    let url = start;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      if (url.protocol !== 'https:' && !(url.protocol === 'http:' && isLoopback(url) && isLoopback(start))) {
        throw new Error(`${displayUrl(url)} is not encrypted. Use HTTPS: plain HTTP is only for loopback hosts.`);
      }
      const response = await this.#request(url, authorize(url));
      const location = response.status >= 300 && response.status < 400 && response.headers.get('location');
      if (!location) return { url, response };
      await response.body?.cancel();
      url = new URL(location, url);
    }
    throw new Error(`${displayUrl(start)} redirects more than ${MAX_REDIRECTS} times.`);
  }

  #authorization(url: URL, start: URL): string | undefined {
    if (url.origin === start.origin && (start.username || start.password)) {
      return basicAuthorization(decodeURIComponent(start.username), decodeURIComponent(start.password));
    }
    const { token, username, password } = this.credentials[url.host] ?? {};
    if (token) return `Bearer ${token}`;
    return username && password ? basicAuthorization(username, password) : undefined;
  }

  async #request(url: URL, authorization: string | undefined): Promise<Response> {
    const headers = { 'user-agent': 'stackd', ...(authorization && { authorization }) };
    try {
      return await this.fetch(displayUrl(url) + url.search, { headers, redirect: 'manual', signal: this.signal });
    } catch (error) {
      throw this.#failure(url, error);
    }
  }

  async *#chunks(url: URL, response: Response, maxBytes: number): AsyncIterable<Uint8Array> {
    let received = 0;
    try {
      for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
        received += chunk.length;
        if (received > maxBytes) break;
        yield chunk;
      }
    } catch (error) {
      throw this.#failure(url, error);
    }
    if (received > maxBytes) throw new Error(`${displayUrl(url)} exceeds the limit of ${maxBytes / 2 ** 20} MiB.`);
  }

  #failure(url: URL, error: unknown): Error {
    if (this.signal.aborted) return new TransientError(`${displayUrl(url)} did not answer within the time limit.`);
    return fetchFailure(error, displayUrl(url));
  }
}

function refusal(url: URL, { status, headers }: Response): Error {
  const message = `${displayUrl(url)} answered with status ${status}.`;
  if (isTransientStatus(status)) return new TransientError(message, retryAfterMs(headers));
  const advice = [401, 403, 404].includes(status) ? ` Check the address, and the credentials for ${url.host}.` : '';
  return new StatusError(message + advice, status);
}

async function bytesOf(reply: Reply, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of reply.chunks(maxBytes)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

export async function jsonOf<Shape>(reply: Reply, schema: z.ZodType<Shape>): Promise<Shape> {
  const text = new TextDecoder().decode(await bytesOf(reply, MAX_JSON_BYTES));
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw new Error(`${displayUrl(reply.url)} did not answer as a registry does.`);
  }
}
