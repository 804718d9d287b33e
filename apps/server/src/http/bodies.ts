import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { ProblemError } from '#contracts';
import { ARCHIVE_LIMITS } from '#sources';

const MIB = 2 ** 20;
const BINARY_TYPES = ['application/gzip', 'application/zip'] as const;

/** The first pattern that matches a route's path gives its limit. */
const LIMITS: [RegExp, number][] = [
  // A state of 100 MB grows when it is quoted in JSON, and again when it is sealed.
  [/^\/worker\/v1\/(.+\/)?(state|plan|progress|result|recoveries)$/, 256 * MIB],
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
  fastify.addContentTypeParser([...BINARY_TYPES], { parseAs: 'buffer' }, async (_: unknown, body: Buffer) => body);
  fastify.addContentTypeParser(
    'application/json',
    { parseAs: 'buffer' },
    async (request: FastifyRequest, body: Buffer) =>
      request.routeOptions.config.access?.kind === 'signed-body' ? body : parseJson(body),
  );
}

/** The body as a Buffer, if it has this media type. */
export const BinaryBody = createParamDecorator(
  (mediaType: (typeof BINARY_TYPES)[number] | 'application/json', context: ExecutionContext) => {
    const { body, headers } = context.switchToHttp().getRequest<FastifyRequest>();
    if (Buffer.isBuffer(body) && headers['content-type']?.toLowerCase().startsWith(mediaType)) return body;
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
