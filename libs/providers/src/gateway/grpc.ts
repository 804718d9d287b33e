import type {
  ClientHttp2Session,
  ClientHttp2Stream,
  IncomingHttpHeaders,
  OutgoingHttpHeaders,
  ServerHttp2Stream,
} from 'node:http2';
import { unescape } from 'node:querystring';
import type { Readable } from 'node:stream';

export const STATUS = { ok: 0, unknown: 2, unimplemented: 12, unavailable: 14 } as const;

/** For both ends. The defaults would refuse or slow the messages of large resources, which reach 256 MB. */
export const WINDOW_BYTES = 4 * 2 ** 20;
export const SESSION_OPTIONS = { maxSessionMemory: 1024, settings: { initialWindowSize: WINDOW_BYTES } };

const CONTENT_TYPE = { 'content-type': 'application/grpc' };
/** A flag for compression, and the length. */
export const PREFIX_BYTES = 5;
/** The engines' own limit for a schema. */
const MAX_MESSAGE_BYTES = 64 * 2 ** 20;

export interface Reply {
  status: number;
  /** Why the call failed. */
  reason: string;
  message: Buffer;
}

export function startCall(session: ClientHttp2Session, path: string, message?: Uint8Array): ClientHttp2Stream {
  return session.request({ ':method': 'POST', ':path': path, te: 'trailers', ...CONTENT_TYPE }).end(framed(message));
}

export async function call(session: ClientHttp2Session, path: string, request?: Uint8Array): Promise<Reply> {
  let ending: IncomingHttpHeaders = {};
  const note = (headers: IncomingHttpHeaders): void => void (ending = headers);
  const message = await readMessage(startCall(session, path, request).on('response', note).on('trailers', note));
  const reason = unescape(String(ending['grpc-message'] ?? ''));
  return { status: Number(ending['grpc-status'] ?? STATUS.unavailable), reason, message };
}

/** Reads a stream that carries one message, and leaves it open for the answer. */
export async function readMessage(stream: Readable): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
    if ((bytes += (chunk as Buffer).length) > MAX_MESSAGE_BYTES) throw new Error('The message is too large.');
    chunks.push(chunk as Buffer);
  }
  return Buffer.concat(chunks).subarray(PREFIX_BYTES);
}

export function answer(stream: ServerHttp2Stream, message?: Uint8Array): void {
  if (stream.destroyed || stream.closed) return;
  stream.resume().respond(CONTENT_TYPE, { waitForTrailers: true });
  stream.once('wantTrailers', () => stream.sendTrailers(trailersOf(STATUS.ok))).end(framed(message));
}

export function refuse(stream: ServerHttp2Stream, status: number, reason?: string): void {
  if (stream.destroyed || stream.closed || stream.headersSent) return;
  stream.resume().respond({ ...CONTENT_TYPE, ...trailersOf(status, reason) }, { endStream: true });
}

export function trailersOf(status: number, reason?: string): OutgoingHttpHeaders {
  return {
    'grpc-status': status,
    ...(reason && { 'grpc-message': encodeURIComponent(Buffer.from(reason).toString()) }),
  };
}

export function framed(message: Uint8Array = new Uint8Array()): Buffer {
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}
