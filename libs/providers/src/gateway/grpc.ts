import type { ClientHttp2Session, IncomingHttpHeaders, OutgoingHttpHeaders, ServerHttp2Stream } from 'node:http2';

export const STATUS = { ok: 0, unknown: 2, unimplemented: 12, unavailable: 14 } as const;

/** For both ends. The defaults would refuse or slow the messages of large resources, which reach 256 MB. */
export const SESSION_OPTIONS = { maxSessionMemory: 1024, settings: { initialWindowSize: 4 * 2 ** 20 } };

const CONTENT_TYPE = { 'content-type': 'application/grpc' };
/** A flag for compression, and the length. */
const PREFIX_BYTES = 5;
/** The engines' own limit for a schema. */
const MAX_REPLY_BYTES = 64 * 2 ** 20;

export interface Reply {
  status: number;
  message: Buffer;
}

/** Calls a method whose request has no fields. */
export function startCall(session: ClientHttp2Session, path: string): ReturnType<ClientHttp2Session['request']> {
  return session.request({ ':method': 'POST', ':path': path, te: 'trailers', ...CONTENT_TYPE }).end(framed());
}

export async function call(session: ClientHttp2Session, path: string): Promise<Reply> {
  let status: number = STATUS.unavailable;
  const note = (headers: IncomingHttpHeaders): void => void (status = Number(headers['grpc-status'] ?? status));
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of startCall(session, path).on('response', note).on('trailers', note)) {
    if ((bytes += (chunk as Buffer).length) > MAX_REPLY_BYTES) throw new Error(`The answer to ${path} is too large.`);
    chunks.push(chunk as Buffer);
  }
  return { status, message: Buffer.concat(chunks).subarray(PREFIX_BYTES) };
}

export function answer(stream: ServerHttp2Stream, message?: Uint8Array): void {
  stream.resume().respond(CONTENT_TYPE, { waitForTrailers: true });
  stream.once('wantTrailers', () => stream.sendTrailers(trailersOf(STATUS.ok))).end(framed(message));
}

export function refuse(stream: ServerHttp2Stream, status: number, reason?: string): void {
  if (stream.destroyed || stream.closed) return;
  stream.resume().respond({ ...CONTENT_TYPE, ...trailersOf(status, reason) }, { endStream: true });
}

export function trailersOf(status: number, reason?: string): OutgoingHttpHeaders {
  return {
    'grpc-status': status,
    ...(reason && { 'grpc-message': encodeURIComponent(Buffer.from(reason).toString()) }),
  };
}

function framed(message: Uint8Array = new Uint8Array()): Buffer {
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}
