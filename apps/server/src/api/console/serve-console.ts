import path from 'node:path';
import fastifyStatic from '@fastify/static';
import type { FastifyInstance, FastifyReply } from 'fastify';
import type { JwtSignIn } from '../../domains/access/index.js';
import { PACKAGE_ROOT } from '#manifest';
import { SecurityPolicy } from './security-policy.js';

const BUILT = path.join(PACKAGE_ROOT, 'dist/console');
const OPEN = { config: { access: { kind: 'open' } } } as const;

/** Listed, so that a mistyped API route is still answered with a problem document. */
const PAGES = [
  '/',
  '/stacks',
  '/stacks/*',
  '/runs',
  '/runs/*',
  '/policies',
  '/policies/*',
  '/workers',
  '/audit',
  '/sign-in',
];
const NO_PAGES = /^\/(v1|worker|assets|\.well-known)\//;

/** The console's files hold no data: it gets that from the API, with the token of whoever signs in. */
export async function serveConsole(fastify: FastifyInstance, signIn: JwtSignIn): Promise<void> {
  const policy = new SecurityPolicy(signIn.methods().login?.issuer);
  await fastify.register(fastifyStatic, { root: BUILT, serve: false, preCompressed: true, suppressWarning: true });

  async function sendPage(reply: FastifyReply): Promise<FastifyReply> {
    reply.headers({
      'content-security-policy': await policy.header(),
      'cross-origin-opener-policy': 'same-origin',
      'referrer-policy': 'no-referrer',
    });
    return reply.sendFile('index.html', { cacheControl: false, etag: false, lastModified: false });
  }

  for (const page of PAGES) fastify.get(page, OPEN, (_request, reply) => sendPage(reply));

  // A browser that has lost its way gets the console, which has a page for that.
  fastify.addHook('onRequest', async ({ is404, method, url, headers }, reply) => {
    if (!is404 || method !== 'GET' || !headers.accept?.includes('text/html') || NO_PAGES.test(url)) return undefined;
    const isPage = PAGES.includes(url.replace(/\/?(\?.*)?$/, ''));
    return sendPage(reply.status(isPage ? 200 : 404));
  });

  // An asset's name holds a hash of its content.
  fastify.get<{ Params: { file: string } }>('/assets/:file(^[\\w-]+\\.\\w+$)', OPEN, ({ params }, reply) =>
    reply.sendFile(`assets/${params.file}`, { maxAge: '1y', immutable: true }),
  );
}
