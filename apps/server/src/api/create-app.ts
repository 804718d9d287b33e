import type { DynamicModule } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { OpenAPIObject } from '@nestjs/swagger';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { ProblemError } from '#contracts';
import { JwtSignIn } from '../domains/access/index.js';
import {
  acceptBodies,
  closePromptly,
  endStalledRequests,
  type Logger,
  type Platform,
  ProblemFilter,
  sendProblem,
  ValidationPipe,
} from '../platform/index.js';
import { AccessGuard } from './access-guard.js';
import { admitRequests } from './admit-requests.js';
import { serveConsole } from './console/serve-console.js';
import { describeApi } from './openapi.js';

export async function createApp(root: DynamicModule, { logger, settings }: Platform): Promise<NestFastifyApplication> {
  const adapter = new FastifyAdapter({
    http: { connectionsCheckingInterval: 1000 },
    routerOptions: { maxParamLength: 2000 },
    // Fastify's own 503 is no problem document. A request that slips in while closing is served.
    return503OnClosing: false,
    frameworkErrors: (_error: unknown, _request: unknown, reply: FastifyReply) =>
      sendProblem(reply, new ProblemError('invalid_request', 'The URL is malformed, or a part of it is too long.')),
  });
  const app = await NestFactory.create<NestFastifyApplication>(root, adapter, {
    logger: false,
    abortOnError: false,
    bodyParser: false,
  });
  app.useGlobalFilters(new ProblemFilter(logger)).useGlobalPipes(new ValidationPipe());

  const fastify = adapter.getInstance<FastifyInstance>();
  endStalledRequests(fastify, settings.stallSeconds);
  await admitRequests(fastify, app.get(AccessGuard), settings.requestsPerSecond);
  acceptBodies(fastify);
  logRequests(fastify, logger);
  closePromptly(fastify);
  await serveConsole(fastify, app.get(JwtSignIn));

  let description: OpenAPIObject | undefined;
  fastify.get('/openapi.json', { config: { access: { kind: 'open' } } }, () => (description ??= describeApi(app)));
  return app;
}

/** Reads and the workers' calls are many, so only a client's changes are logged at `info`. */
function logRequests(fastify: FastifyInstance, logger: Logger): void {
  fastify.addHook('onResponse', async ({ method, url, caller }, { statusCode, elapsedTime }) => {
    const level = method !== 'GET' && url.startsWith('/v1/') ? 'info' : 'debug';
    logger[level](
      { method, path: url.split('?')[0], actor: caller?.actor, status: statusCode, ms: Math.round(elapsedTime) },
      'Request',
    );
  });
}
