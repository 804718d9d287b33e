import pLimit from 'p-limit';
import pRetry from 'p-retry';
import { PROBLEM_STATUS, type ProblemCode, ProblemError, problemIn } from '../problem.js';

export interface ClientSettings {
  url: string;
  /** A function is called before each attempt, so that it can renew a token that expires. */
  token?: string | (() => Promise<string>);
  /** Ends every call and event stream of this client. */
  signal?: AbortSignal;
  /** How long a call retries while the server is unreachable or busy. By default, long enough for a restart. */
  retryTimeoutMs?: number;
  /** How long each attempt waits for its answer to begin. By default there is no limit. */
  answerTimeoutMs?: { read: number; write: number };
  /** The items to ask for at a time, in a list that pages. */
  pageSize?: number;
}

export interface Call {
  method?: 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** The segments after `/v1`, not yet escaped. */
  path: readonly string[];
  query?: Record<string, string | number | undefined>;
  headers?: Record<string, string>;
  json?: unknown;
  gzip?: Uint8Array;
}

/** No stackd server answered. */
export class ConnectionError extends Error {}

const MAX_CONCURRENT_CALLS = 16;
const QUICK_RETRIES = 4;
const RESTART_WAIT_MS = 5 * 60_000;

export class Transport {
  protected readonly pageSize: number | undefined;
  readonly #settings: ClientSettings;
  readonly #limit = pLimit(MAX_CONCURRENT_CALLS);
  #hasAnswered = false;

  constructor(settings: ClientSettings) {
    this.#settings = settings;
    this.pageSize = settings.pageSize;
  }

  /** The whole reply. The request is retried if the reply is cut short. */
  text(call: Call): Promise<string> {
    return this.#limit(() => this.#send(call, (response) => response.text()));
  }

  bytes(call: Call): Promise<ArrayBuffer> {
    return this.#limit(() => this.#send(call, (response) => response.arrayBuffer()));
  }

  /** A reply that is still arriving. */
  open(call: Call): Promise<Response> {
    return this.#send(call, (response) => Promise.resolve(response));
  }

  #send<Result>(call: Call, read: (response: Response) => Promise<Result>): Promise<Result> {
    const { signal, token, answerTimeoutMs, retryTimeoutMs = RESTART_WAIT_MS } = this.#settings;
    const url = this.#urlOf(call);
    const init = { ...requestOf(call), signal };
    const unreachable = (error: unknown): never => {
      signal?.throwIfAborted();
      throw new ConnectionError(`No answer from ${url.origin}: ${causeOf(error)}.`, { cause: error });
    };
    const attempt = async (): Promise<Result> => {
      if (token) init.headers.set('authorization', `Bearer ${typeof token === 'string' ? token : await token()}`);
      const response = await fetchWithin(answerTimeoutMs?.[call.method ? 'write' : 'read'], url, init).catch(
        unreachable,
      );
      if (response.status < 500) this.#hasAnswered = true;
      if (!response.ok) throw errorOf(response, await response.text().catch(unreachable));
      return read(response).catch(unreachable);
    };
    return pRetry(attempt, {
      retries: Infinity,
      minTimeout: 100,
      maxTimeout: 2000,
      randomize: true,
      maxRetryTime: retryTimeoutMs,
      shouldRetry: ({ error, attemptNumber }) => attemptNumber <= this.#retriesFor(error),
      signal,
    });
  }

  #retriesFor(error: Error): number {
    const code = error instanceof ProblemError ? error.code : undefined;
    if (code === 'rate_limited') return Infinity;
    if (code === 'internal' || code === 'request_timeout') return QUICK_RETRIES;
    // A server that answered before is probably restarting; one that never did is probably a wrong address.
    if (code === 'unavailable' || error instanceof ConnectionError) return this.#hasAnswered ? Infinity : QUICK_RETRIES;
    return 0;
  }

  #urlOf({ path, query = {} }: Call): URL {
    // These segments would change the route, even if escaped.
    const invalid = path.find((segment) => ['', '.', '..'].includes(segment));
    if (invalid !== undefined) throw new ProblemError('invalid_request', `"${invalid}" is not a name or an id.`);
    const url = new URL(this.#settings.url);
    url.pathname = [url.pathname.replace(/\/$/, ''), 'v1', ...path.map(encodeURIComponent)].join('/');
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    return url;
  }
}

/** The limit ends with the headers, since a large download or an event stream may take any time. */
async function fetchWithin(limitMs: number | undefined, url: URL, init: RequestInit): Promise<Response> {
  if (limitMs === undefined) return fetch(url, init);
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(new Error(`it was silent for ${limitMs / 1000} seconds`)), limitMs);
  try {
    return await fetch(url, { ...init, signal: AbortSignal.any([limit.signal, init.signal ?? limit.signal]) });
  } finally {
    clearTimeout(timer);
  }
}

function requestOf({ method, headers: extra, json, gzip }: Call): RequestInit & { headers: Headers } {
  const headers = new Headers(extra);
  if (method === 'POST') headers.set('idempotency-key', randomKey());
  if (gzip) headers.set('content-type', 'application/gzip');
  if (json) headers.set('content-type', 'application/json');
  return { method, headers, body: (gzip as Uint8Array<ArrayBuffer> | undefined) ?? JSON.stringify(json) };
}

/** Not `randomUUID`, which a browser withholds from a page that came over plain HTTP. */
function randomKey(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

function errorOf({ status, statusText, url }: Response, text: string): Error {
  const problem = problemIn(text);
  if (problem) return new ProblemError(problem.code as ProblemCode, problem.detail, problem.diagnostics);
  const detail = `${new URL(url).origin} answered ${status} ${statusText}, and not as stackd does.`;
  if (status === PROBLEM_STATUS.rate_limited) return new ProblemError('rate_limited', detail);
  if (status < PROBLEM_STATUS.internal) return new Error(detail);
  return new ProblemError(status === PROBLEM_STATUS.internal ? 'internal' : 'unavailable', detail);
}

function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  return error.cause ? causeOf(error.cause) : error.message;
}
