import {
  type ClientHttp2Session,
  constants,
  type IncomingHttpHeaders,
  type OutgoingHttpHeaders,
  type ServerHttp2Stream,
} from 'node:http2';
import { refuse, STATUS, trailersOf } from './grpc.js';

/** Carries one call to the provider and back as opaque bytes, in both directions at once and at the reader's pace. */
export function relay(engine: ServerHttp2Stream, headers: IncomingHttpHeaders, session: ClientHttp2Session): void {
  if (engine.destroyed) return;
  if (session.destroyed || session.closed) return refuse(engine, STATUS.unavailable);

  const provider = session.request(headers);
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
    provider.pipe(engine);
  });
  // An error is followed by the close.
  provider.on('error', () => {});
  provider.on('close', () => (engine.headersSent ? engine.end() : refuse(engine, STATUS.unavailable)));

  engine.on('close', () => provider.close(constants.NGHTTP2_CANCEL));
  engine.pipe(provider);
}
