import rateLimit from '@fastify/rate-limit';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { ProblemError } from '#contracts';
import type { AccessGuard } from './access-guard.js';

/**
 * Checks who calls and how often, before any body is read. Refused requests are counted by address and all others by
 * caller, so a stranger behind the same proxy uses up nobody's allowance.
 */
export async function admitRequests(fastify: FastifyInstance, guard: AccessGuard, perSecond: number): Promise<void> {
  const names = new WeakMap<FastifyRequest, string>();
  await fastify.register(rateLimit, { global: false });
  const limiter = fastify.createRateLimit({
    max: perSecond,
    timeWindow: 1000,
    keyGenerator: (request) => names.get(request) ?? request.ip,
  });

  async function count(request: FastifyRequest): Promise<void> {
    const tally = await limiter(request);
    if (tally.isAllowed || !tally.isExceeded) return;
    throw new ProblemError('rate_limited', `The limit is ${perSecond} requests a second. Try again in a second.`);
  }

  fastify.addHook('onRequest', async (request, reply) => {
    reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    const name = await guard.admit(request).catch(async (refusal: unknown) => {
      await count(request);
      throw refusal;
    });
    if (name === undefined) return;
    names.set(request, name);
    await count(request);
  });
}
