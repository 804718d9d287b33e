import { applyDecorators, createParamDecorator, type ExecutionContext } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBearerAuth, ApiExcludeEndpoint, ApiExtension } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { bearerOf } from './credentials.js';

export type Permission = 'read' | 'plan' | 'approve' | 'admin' | 'read-secrets';

/** Who may call a route. A route that does not say is refused. */
export type Access = Permission | 'open' | 'worker-token' | 'job-credential';

declare module 'fastify' {
  interface FastifyContextConfig {
    access?: Access;
  }
}

export function Requires(permission: Permission): MethodDecorator {
  return applyDecorators(allow(permission), ApiBearerAuth(), ApiExtension('x-permission', permission));
}

export function Open(): MethodDecorator {
  return allow('open');
}

export function WorkerToken(): MethodDecorator {
  return applyDecorators(allow('worker-token'), ApiExcludeEndpoint());
}

/** The guard only demands a bearer token. The route takes it with `@Bearer()` and checks it against the job. */
export function JobCredential(): MethodDecorator {
  return applyDecorators(allow('job-credential'), ApiExcludeEndpoint());
}

/** The request's bearer token, as a string. */
export const Bearer = createParamDecorator((_: unknown, context: ExecutionContext) =>
  bearerOf(context.switchToHttp().getRequest<FastifyRequest>()),
);

function allow(access: Access): MethodDecorator {
  return RouteConfig({ access });
}
