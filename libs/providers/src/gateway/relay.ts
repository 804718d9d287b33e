import {
  type ClientHttp2Session,
  constants,
  type IncomingHttpHeaders,
  type OutgoingHttpHeaders,
  type ServerHttp2Stream,
} from 'node:http2';
import type { Transform } from 'node:stream';
import { refuse, STATUS, trailersOf } from './grpc.js';

export interface Rewrite {
  request: Transform;
  answer: Transform;
}

/** Carries one call to the provider and back, in both directions at once and at the reader's pace. */
export function relay(
  engine: ServerHttp2Stream,
  headers: IncomingHttpHeaders,
  session: ClientHttp2Session,
  rewrite?: Rewrite,
): void {
  if (engine.destroyed) return;
  if (session.destroyed || session.closed) return refuse(engine, STATUS.unavailable);

  const provider = session.request(headers);
  const toEngine = rewrite?.answer ?? engine;
  // This stands if the provider dies in mid-answer.
  let trailers: OutgoingHttpHeaders = trailersOf(STATUS.unavailable);
  provider.on('trailers', (received: IncomingHttpHeaders) => (trailers = received));
  provider.on('response', (response, flags) => {
    if (engine.destroyed || engine.closed) return;
    if (flags & constants.NGHTTP2_FLAG_END_STREAM) {
      provider.resume();
      return engine.respond(response, { endStream: true });
    }
    engine.respond(response, { waitForTrailers: true });
    engine.once('wantTrailers', () => engine.sendTrailers(trailers));
    rewrite?.answer.pipe(engine);
    provider.pipe(toEngine);
  });
  // An error is followed by the close.
  provider.on('error', () => {});
  provider.on('close', () => (engine.headersSent ? toEngine.end() : refuse(engine, STATUS.unavailable)));

  engine.on('close', () => provider.close(constants.NGHTTP2_CANCEL));
  (rewrite ? engine.pipe(rewrite.request) : engine).pipe(provider);
}
