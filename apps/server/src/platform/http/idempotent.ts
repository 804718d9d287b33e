import { createHash } from 'node:crypto';
import {
  applyDecorators,
  type CallHandler,
  createParamDecorator,
  type ExecutionContext,
  Injectable,
  type NestInterceptor,
  UseInterceptors,
} from '@nestjs/common';
import { ApiHeader } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { from, lastValueFrom, type Observable } from 'rxjs';
import { ProblemError } from '#contracts';
import { Spool } from '#sources';
import { IdempotentRequests, type RequestIdentity } from './idempotent-requests.js';

const MAX_KEY_LENGTH = 255;

/** A request that repeats an Idempotency-Key gets the first one's answer. For routes that answer with JSON. */
export function Idempotent(): MethodDecorator {
  return applyDecorators(
    UseInterceptors(IdempotencyInterceptor),
    ApiHeader({ name: 'Idempotency-Key', required: false, description: 'Makes the request safe to repeat for a day.' }),
  );
}

/**
 * The same for a request and its repeats, or undefined without a key. A crash between the work and the record of its
 * answer lets a repeat through, so work that must never be done twice stores this in its own transaction.
 */
export const RequestDigest = createParamDecorator((_: unknown, context: ExecutionContext) => {
  const identity = identityOf(context);
  return identity && digest(identity.key, identity.fingerprint);
});

@Injectable()
class IdempotencyInterceptor implements NestInterceptor {
  constructor(private readonly requests: IdempotentRequests) {}

  intercept(context: ExecutionContext, next: CallHandler<unknown>): Observable<unknown> {
    const identity = identityOf(context);
    return identity ? from(this.requests.once(identity, () => lastValueFrom(next.handle()))) : next.handle();
  }
}

function identityOf(context: ExecutionContext): RequestIdentity | undefined {
  const { method, url, headers, body, caller } = context.switchToHttp().getRequest<FastifyRequest>();
  const key = headers['idempotency-key'];
  if (typeof key !== 'string') return undefined;
  if (key === '' || key.length > MAX_KEY_LENGTH) {
    throw new ProblemError('invalid_request', `Idempotency-Key must have 1 to ${MAX_KEY_LENGTH} characters.`);
  }
  return {
    // Each caller has keys of its own. Two JWTs can share a name and differ in their roles.
    key: digest(JSON.stringify([caller?.actor, caller?.grants]), key),
    fingerprint: digest(method, url, body instanceof Spool ? body.sha256 : JSON.stringify(body ?? {})),
  };
}

function digest(...parts: string[]): string {
  return parts.reduce((hash, part) => hash.update(part).update('\0'), createHash('sha256')).digest('hex');
}
