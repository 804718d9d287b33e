import { createHash } from 'node:crypto';
import {
  applyDecorators,
  Injectable,
  UseInterceptors,
  type CallHandler,
  type ExecutionContext,
  type NestInterceptor,
} from '@nestjs/common';
import { ApiHeader } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import { from, lastValueFrom, type Observable } from 'rxjs';
import { ProblemError } from '#contracts';
import { IdempotentRequests } from './idempotent-requests.js';

const MAX_KEY_LENGTH = 255;

/** A request that repeats an Idempotency-Key gets the first one's answer. For routes that answer with JSON. */
export function Idempotent(): MethodDecorator {
  return applyDecorators(
    UseInterceptors(IdempotencyInterceptor),
    ApiHeader({ name: 'Idempotency-Key', required: false, description: 'Makes the request safe to repeat for a day.' }),
  );
}

@Injectable()
class IdempotencyInterceptor implements NestInterceptor {
  constructor(private readonly requests: IdempotentRequests) {}

  intercept(context: ExecutionContext, next: CallHandler<unknown>): Observable<unknown> {
    const request = context.switchToHttp().getRequest<FastifyRequest>();
    const key = request.headers['idempotency-key'];
    if (typeof key !== 'string') return next.handle();
    if (key === '' || key.length > MAX_KEY_LENGTH) {
      throw new ProblemError('invalid_request', `Idempotency-Key must have 1 to ${MAX_KEY_LENGTH} characters.`);
    }
    const { method, url, body, caller } = request;
    const identity = {
      // Each caller has keys of its own. Two JWTs can share a name and differ in their roles.
      key: digest(JSON.stringify([caller?.actor, caller?.grants]), key),
      fingerprint: digest(method, url, Buffer.isBuffer(body) ? body : JSON.stringify(body ?? {})),
    };
    return from(this.requests.once(identity, () => lastValueFrom(next.handle())));
  }
}

function digest(...parts: (string | Buffer)[]): string {
  return parts.reduce((hash, part) => hash.update(part).update('\0'), createHash('sha256')).digest('hex');
}
