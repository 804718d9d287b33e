import type { IncomingMessage } from 'node:http';
import { finished } from 'node:stream';
import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { ProblemError } from '#contracts';
import { ARCHIVE_LIMITS, Spool } from '#sources';

const MIB = 2 ** 20;

/** The first pattern that matches a route's path gives its limit. */
const LIMITS: [RegExp, number][] = [
  // A state of 100 MB grows when it is quoted in JSON, and again when it is sealed.
  [/^\/worker\/v1\/(.+\/)?(state|plan|plan-json|progress|result|recoveries)$/, 256 * MIB],
  [/^\/v1\/stacks\/:\w+\/configurations$/, ARCHIVE_LIMITS.packedBytes],
  [/^\/v1\/stacks\/:\w+\/deployments\/:\w+\/state$/, 128 * MIB],
  [/^\/v1\/git\/hooks\//, 5 * MIB],
];
const DEFAULT_LIMIT = 2 * MIB;

export function acceptBodies(fastify: FastifyInstance): void {
  fastify.addHook('onRoute', (route) => {
    route.bodyLimit = LIMITS.find(([path]) => path.test(route.url))?.[1] ?? DEFAULT_LIMIT;
  });
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser('application/gzip', (request: FastifyRequest, body: IncomingMessage) =>
    Spool.of(withinLimit(request, body), DEFAULT_LIMIT),
  );
  fastify.addHook('preValidation', async ({ body }, { raw }) => {
    if (body instanceof Spool) finished(raw, () => void body[Symbol.asyncDispose]());
  });
  fastify.addContentTypeParser('application/zip', { parseAs: 'buffer' }, async (_: unknown, body: Buffer) => body);
  fastify.addContentTypeParser(
    'application/json',
    { parseAs: 'buffer' },
    async (request: FastifyRequest, body: Buffer) =>
      request.routeOptions.config.access?.kind === 'signed-body' ? body : parseJson(body),
  );
}

async function* withinLimit(request: FastifyRequest, body: IncomingMessage): AsyncIterable<Uint8Array> {
  const { bodyLimit } = request.routeOptions;
  if (Number(request.headers['content-length']) > bodyLimit) throw bodyTooLarge(request);
  let received = 0;
  try {
    // Destroying the request would close the connection before the refusal is sent.
    for await (const piece of body.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      received += piece.length;
      if (received > bodyLimit) break;
      yield piece;
    }
  } catch {
    throw new ProblemError('invalid_request', 'The body broke off.');
  }
  if (received > bodyLimit) throw bodyTooLarge(request);
}

export function bodyTooLarge({ routeOptions }: FastifyRequest): ProblemError {
  return new ProblemError('too_large', `The body is over this route's limit of ${routeOptions.bodyLimit / MIB} MiB.`);
}

export function isBinary(body: unknown): body is Buffer | Spool {
  return Buffer.isBuffer(body) || body instanceof Spool;
}

/** The body, if it has this media type: gzip as a Spool, which lasts as long as the request, and others as a Buffer. */
export const BinaryBody = createParamDecorator(
  (mediaType: `application/${'gzip' | 'zip' | 'json'}`, context: ExecutionContext) => {
    const { body, headers } = context.switchToHttp().getRequest<FastifyRequest>();
    if (isBinary(body) && headers['content-type']?.toLowerCase().startsWith(mediaType)) return body;
    throw new ProblemError('unsupported_media_type', `Send the body as ${mediaType}.`);
  },
);

export function parseJson(body: Buffer): unknown {
  if (body.length === 0) return undefined;
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    // The parser's own message quotes the body, which may hold a secret.
    throw new ProblemError('invalid_request', 'The body is not valid JSON.');
  }
}
