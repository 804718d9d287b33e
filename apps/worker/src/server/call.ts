import http from 'node:http';
import https from 'node:https';
import pRetry from 'p-retry';
import { type Ephemeral, type ProblemCode, ProblemError, problemIn } from '#contracts';
import { messageOf } from '#errors';
import { proxyFor, unrestrictedFetch } from '#network';

/** The server did not answer, or answered that it cannot serve. */
export class ServerUnavailable extends Error {}

export interface Call {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  path: string;
  json?: unknown;
  zip?: Uint8Array;
  /** How long to go on retrying. */
  retryForMs: number;
  /** The limit for each attempt. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface Connection {
  serverUrl: string;
  token: Ephemeral<string>;
  /** Once this is aborted, a call is retried only briefly. */
  shutdown: AbortSignal;
}

interface RequestHead {
  method: string;
  headers: Record<string, string>;
  signal: AbortSignal;
}

interface Answer {
  status: number;
  body: Buffer;
}

const DEFAULT_TIMEOUT_MS = 120_000;
const ATTEMPTS_AT_SHUTDOWN = 5;

export function callServer(connection: Connection, call: Call): Promise<Buffer> {
  return pRetry(() => attempt(connection, call), {
    retries: call.retryForMs > 0 ? Infinity : 0,
    maxRetryTime: call.retryForMs || Infinity,
    minTimeout: 50,
    maxTimeout: 1000,
    randomize: true,
    signal: call.signal,
    shouldRetry: ({ error, attemptNumber }) =>
      error instanceof ServerUnavailable && !(connection.shutdown.aborted && attemptNumber >= ATTEMPTS_AT_SHUTDOWN),
  });
}

async function attempt(connection: Connection, call: Call): Promise<Buffer> {
  const { status, body } = await exchange(connection, call);
  if (status < 300) return body;

  const summary = `The server answered ${call.method} ${call.path} with status ${status}.`;
  if (status >= 500 || status === 408 || status === 429) throw new ServerUnavailable(summary);
  const problem = problemIn(body.toString());
  if (!problem) throw new Error(`${summary} Check that the worker's server URL is that of a stackd server.`);
  throw new ProblemError(problem.code as ProblemCode, problem.detail, problem.diagnostics);
}

async function exchange({ serverUrl, token }: Connection, call: Call): Promise<Answer> {
  const url = new URL(`${serverUrl.replace(/\/+$/, '')}/worker/v1${call.path}`);
  const body = call.zip ?? JSON.stringify(call.json);
  const headers = {
    authorization: `Bearer ${token.reveal()}`,
    ...(body && { 'content-type': call.zip ? 'application/zip' : 'application/json' }),
  };
  const send = proxyFor(url) ? sendThroughProxy : sendDirectly;
  const control = new AbortController();
  const abort = (): void => control.abort(new Error('no answer in time'));
  const timer = setTimeout(abort, call.timeoutMs ?? DEFAULT_TIMEOUT_MS);
  // Not AbortSignal.any, with which a signal that lasts as long as the worker would keep something of every call.
  call.signal?.addEventListener('abort', abort);
  try {
    return await send(url, { method: call.method, headers, signal: control.signal }, body);
  } catch (error) {
    call.signal?.throwIfAborted();
    const reason: unknown = control.signal.reason ?? (error as Error).cause ?? error;
    throw new ServerUnavailable(`Cannot reach the server at ${url.origin}: ${messageOf(reason)}.`);
  } finally {
    clearTimeout(timer);
    call.signal?.removeEventListener('abort', abort);
  }
}

/** Not `fetch`, which costs several times the CPU for each call. */
function sendDirectly(url: URL, head: RequestHead, body?: Uint8Array | string): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const request = (url.protocol === 'https:' ? https : http).request(url, head, (response) => {
      const chunks: Buffer[] = [];
      response.on('data', (chunk: Buffer) => chunks.push(chunk)).on('error', reject);
      response.on('end', () => resolve({ status: response.statusCode ?? 0, body: Buffer.concat(chunks) }));
    });
    request.on('error', reject).end(body);
  });
}

async function sendThroughProxy(url: URL, head: RequestHead, body?: Uint8Array | string): Promise<Answer> {
  const response = await unrestrictedFetch(url, { ...head, body: body as RequestInit['body'], redirect: 'manual' });
  return { status: response.status, body: Buffer.from(await response.arrayBuffer()) };
}
