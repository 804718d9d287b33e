import { applyDecorators, createParamDecorator, type ExecutionContext } from '@nestjs/common';
import { RouteConfig } from '@nestjs/platform-fastify';
import { ApiBearerAuth, ApiExcludeEndpoint, ApiExtension } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import type { Permission } from '#contracts';
import type { Caller } from './caller.js';
import { bearerOf } from './credentials.js';

/**
 * Where the caller needs a permission.
 * - `path`: on the deployment that the `:deployment`, `:run` or `:job` parameter belongs to, or else on the whole of
 *   `:stack`, and on all stacks if the route has none of these.
 * - `whole-stack`: on the whole of `:stack`, although the route names a deployment.
 * - `any-deployment`: on at least one deployment of `:stack`. The route shows and changes only what is theirs.
 * - `any-stack`: on at least one deployment of any stack, and the route shows only what is theirs.
 */
export type Scope = 'path' | 'whole-stack' | 'any-deployment' | 'any-stack';

/** Who may call a route. A route that does not say is refused. */
export type Access =
  | { kind: 'open' | 'worker-token' | 'signed-body' }
  | { kind: 'permission'; permission: Permission; scope: Scope }
  | { kind: 'job-credential'; afterLease: boolean };

declare module 'fastify' {
  interface FastifyContextConfig {
    access?: Access;
  }
  interface FastifyRequest {
    caller?: Caller;
  }
}

export function Requires(permission: Permission, scope: Scope = 'path'): MethodDecorator {
  return applyDecorators(
    allow({ kind: 'permission', permission, scope }),
    ApiBearerAuth(),
    ApiExtension('x-permission', permission),
  );
}

export function Open(): MethodDecorator {
  return allow({ kind: 'open' });
}

/** The route gets its JSON body as a Buffer, and must check the signature before it does anything else. */
export function SignedBody(): MethodDecorator {
  return allow({ kind: 'signed-body' });
}

export function TakesWorkerToken(): MethodDecorator {
  return applyDecorators(allow({ kind: 'worker-token' }), ApiExcludeEndpoint());
}

/** The credential of the job in `:id`. */
export function TakesJobCredential({ afterLease = false } = {}): MethodDecorator {
  return applyDecorators(allow({ kind: 'job-credential', afterLease }), ApiExcludeEndpoint());
}

/** The `Caller` of a route that `Requires` a permission. */
export const CurrentCaller = createParamDecorator((_: unknown, context: ExecutionContext) => requestOf(context).caller);

/** The request's bearer token, as a string. */
export const Bearer = createParamDecorator((_: unknown, context: ExecutionContext) => bearerOf(requestOf(context)));

export function requestOf(context: ExecutionContext): FastifyRequest {
  return context.switchToHttp().getRequest<FastifyRequest>();
}

function allow(access: Access): MethodDecorator {
  return RouteConfig({ access });
}
