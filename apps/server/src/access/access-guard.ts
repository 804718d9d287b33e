import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { ProblemError } from '#contracts';
import { Settings } from '../settings.js';
import { ApiTokens } from './api-tokens.js';
import { bearerOf, hashToken, matchesHash } from './credentials.js';

/** Runs on every request as a Fastify hook: a Nest guard would run only after a stranger's body had been read. */
@Injectable()
export class AccessGuard {
  constructor(
    private readonly settings: Settings,
    private readonly apiTokens: ApiTokens,
  ) {}

  async admit(request: FastifyRequest): Promise<void> {
    const { access } = request.routeOptions.config;
    if (request.is404 || access === 'open') return;
    if (access === undefined) throw new ProblemError('forbidden', 'This route does not declare who may call it.');

    const token = bearerOf(request);
    if (access === 'job-credential') return;
    if (access === 'worker-token') {
      if (matchesHash(token, hashToken(this.settings.workerToken))) return;
      throw new ProblemError('unauthenticated', "The worker token is not the one in the server's settings.");
    }
    if (!(await this.apiTokens.isValid(token))) {
      throw new ProblemError('unauthenticated', 'The token is not an API token of this server.');
    }
  }
}
