import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { type Permission, ProblemError } from '#contracts';
import { ApiTokens, isJwt, JwtSignIn, WorkerTokens } from '../domains/access/index.js';
import { JobLeases, RunViews } from '../domains/execution/index.js';
import { type Access, bearerOf, type Caller } from '../platform/index.js';

type Parameters = Partial<Record<'stack' | 'deployment' | 'run' | 'job' | 'id', string>>;

/** Runs on every request as a Fastify hook: a Nest guard would run only after a stranger's body had been read. */
@Injectable()
export class AccessGuard {
  constructor(
    private readonly runs: RunViews,
    private readonly apiTokens: ApiTokens,
    private readonly jwts: JwtSignIn,
    private readonly workerTokens: WorkerTokens,
    private readonly leases: JobLeases,
  ) {}

  /** Gives the name that the request is counted under, or none if the route is open. */
  async admit(request: FastifyRequest): Promise<string | undefined> {
    const { access } = request.routeOptions.config;
    if (request.is404 || access?.kind === 'open') return undefined;
    if (access === undefined) throw new ProblemError('forbidden', 'This route does not declare who may call it.');
    if (access.kind === 'signed-body') return `sender ${request.ip}`;

    const token = bearerOf(request);
    const parameters = request.params as Parameters;
    if (access.kind === 'permission') {
      request.caller = (await this.apiTokens.callerOf(token)) ?? (await this.#signIn(token));
      await this.#authorize(request.caller, access, parameters);
      return `caller ${request.caller.actor}`;
    }
    if (access.kind === 'job-credential') {
      request.job = await this.leases[access.afterLease ? 'held' : 'running'](parameters.id ?? '', token);
      return `job ${request.job.id}`;
    }
    request.workerScope = await this.workerTokens.scopeOf(token);
    return `worker ${request.workerScope.name} ${request.ip}`;
  }

  #signIn(token: string): Promise<Caller> {
    if (isJwt(token)) return this.jwts.callerOf(token);
    throw new ProblemError('unauthenticated', 'The token is not an API token of this server, or it was revoked.');
  }

  async #authorize(
    caller: Caller,
    { permission, scope }: Extract<Access, { kind: 'permission' }>,
    { stack, deployment: named, run, job }: Parameters,
  ): Promise<void> {
    const deployment = scope === 'whole-stack' ? undefined : named;
    if (caller.may(permission, stack, deployment) || (scope === 'any-stack' && caller.mayAnywhere(permission))) return;
    if (stack !== undefined) {
      const isPartial = caller.mayWithin(permission, stack);
      if (isPartial && scope === 'any-deployment') return;
      const part = deployment === undefined ? 'the whole' : `deployment "${deployment}"`;
      throw caller.refusal(permission, `${isPartial ? `${part} of ` : ''}stack "${stack}"`);
    }
    if (run !== undefined) return this.#authorizeRun(caller, permission, { run });
    if (job !== undefined) return this.#authorizeRun(caller, permission, { job });
    throw caller.refusal(permission, scope === 'any-stack' ? 'some stack' : 'all stacks');
  }

  /** The refusal tells neither which deployment it is nor whether the id exists. */
  async #authorizeRun(caller: Caller, permission: Permission, of: { run: string } | { job: string }): Promise<void> {
    if (await this.runs.isWithin(caller.reachOf(permission), of)) return;
    throw caller.refusal(permission, `the deployment of ${'run' in of ? of.run : of.job}`);
  }
}
