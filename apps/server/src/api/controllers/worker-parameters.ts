import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { WorkerScope } from '../../domains/access/index.js';
import type { HeldJob } from '../../domains/execution/index.js';
import { requestOf } from '../../platform/index.js';

declare module 'fastify' {
  interface FastifyRequest {
    workerScope?: WorkerScope;
    job?: HeldJob;
  }
}

/** The `WorkerScope` of a route that `TakesWorkerToken`. */
export const CurrentWorker = createParamDecorator(
  (_: unknown, context: ExecutionContext) => requestOf(context).workerScope,
);

/** The job of a route that `TakesJobCredential`, as it was before the body arrived. Its lease may have ended since. */
export const CurrentJob = createParamDecorator((_: unknown, context: ExecutionContext) => requestOf(context).job);
