const TRANSIENT_CODES = new Set([
  'EAI_AGAIN',
  'ECONNABORTED',
  'ECONNREFUSED',
  'ECONNRESET',
  'EHOSTUNREACH',
  'ENETUNREACH',
  'EPIPE',
  'ETIMEDOUT',
  'UND_ERR_BODY_TIMEOUT',
  'UND_ERR_CONNECT_TIMEOUT',
  'UND_ERR_HEADERS_TIMEOUT',
  'UND_ERR_RES_CONTENT_LENGTH_MISMATCH',
  'UND_ERR_SOCKET',
]);

/** Its message names the address and the way to open it, and nothing else of the request. */
export class ClosedAddressError extends Error {}

/** The host is down or busy. That says nothing about what was asked for, and the same request may succeed later. */
export class TransientError extends Error {
  constructor(
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

/** No connection was made through the proxy. Its message is a clause. */
export class ProxyError extends Error {
  readonly isTransient: boolean;

  constructor(message: string, { status = 0, reason }: { status?: number; reason?: string } = {}) {
    super(message);
    this.isTransient = isTransientStatus(status) || isTransientCode(reason);
  }
}

export function isTransientStatus(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

export function isTransientCode(code = ''): boolean {
  return TRANSIENT_CODES.has(code);
}

/** Why a fetch failed, in words that quote neither its URL nor its headers, as its own message would. */
export function fetchFailure(error: unknown, target: string): Error {
  const cause = (error as Error).cause as NodeJS.ErrnoException | undefined;
  if (cause instanceof ClosedAddressError) return cause;
  const message = `The request to ${target} failed (${cause?.code ?? cause?.message ?? 'malformed or interrupted'}).`;
  const isTransient = cause instanceof ProxyError ? cause.isTransient : isTransientCode(cause?.code);
  return isTransient ? new TransientError(message) : new Error(message);
}
