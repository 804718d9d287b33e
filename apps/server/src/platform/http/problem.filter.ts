import { STATUS_CODES } from 'node:http';
import { type ArgumentsHost, Catch, type ExceptionFilter, HttpException } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { type Problem, PROBLEM_STATUS, ProblemError } from '#contracts';
import { isTransientDatabaseError, isUnstorableText, whyUnwritable } from '../database/errors.js';
import { Logger } from '../logger.js';
import { bodyTooLarge } from './bodies.js';

/** Answers every failure with an RFC 9457 problem document. */
@Catch()
export class ProblemFilter implements ExceptionFilter {
  constructor(private readonly logger: Logger) {}

  catch(error: unknown, host: ArgumentsHost): void {
    const reply = host.switchToHttp().getResponse<FastifyReply>();
    const { method, routeOptions } = reply.request;
    const problem = problemFor(error, reply.request);
    const context = { err: error, method, route: routeOptions.url };
    if (problem.code === 'internal') this.logger.error(context, 'A request failed');
    if (problem.code === 'unavailable') this.logger.warn(context, 'A request could not be served');

    if (reply.raw.headersSent) reply.raw.destroy();
    else sendProblem(reply, problem);
  }
}

export function sendProblem(reply: FastifyReply, { code, message, diagnostics }: ProblemError): void {
  const status = PROBLEM_STATUS[code];
  const title = STATUS_CODES[status] ?? code;
  const problem: Problem = { type: 'about:blank', title, status, code, detail: message, diagnostics };
  if (code === 'unauthenticated') reply.header('www-authenticate', 'Bearer');
  if (code === 'unavailable' || code === 'rate_limited') reply.header('retry-after', '1');
  reply.status(status).type('application/problem+json').send(JSON.stringify(problem));
}

function problemFor(error: unknown, request: FastifyRequest): ProblemError {
  if (error instanceof ProblemError) return error;
  if (error instanceof HttpException && error.getStatus() < 500) return problemOfFramework(error, request);
  if (isUnstorableText(error)) return new ProblemError('invalid_request', 'Text may not hold the NUL character.');
  if (isTransientDatabaseError(error)) {
    return new ProblemError('unavailable', whyUnwritable(error) ?? 'The database is away or busy. Try again shortly.');
  }
  return new ProblemError('internal', "The server failed. The cause is in the server's log.");
}

function problemOfFramework(error: HttpException, request: FastifyRequest): ProblemError {
  const { method, url } = request;
  switch (error.getStatus()) {
    case 404:
      return new ProblemError('not_found', `There is no route ${method} ${url}. /openapi.json lists them all.`);
    case 413:
      return bodyTooLarge(request);
    case 415:
      return new ProblemError(
        'unsupported_media_type',
        'Set Content-Type to application/json, or to application/gzip for an upload.',
      );
    default:
      return new ProblemError('invalid_request', error.message);
  }
}
