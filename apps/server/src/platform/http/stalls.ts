import type { FastifyInstance } from 'fastify';
import { ProblemError } from '#contracts';
import { sendProblem } from './problem.filter.js';

/** Ends a request whose client has stopped sending it, or stopped reading its answer. The server may take its time. */
export function endStalledRequests(fastify: FastifyInstance, seconds: number): void {
  const ms = seconds * 1000;
  fastify.server.headersTimeout = ms;

  fastify.addHook('onRequest', async ({ raw: request }, reply) => {
    const response = reply.raw;
    response.setTimeout(ms, () => {
      const awaitsBody = !request.complete && request.readableLength === 0;
      if (awaitsBody && !response.headersSent) {
        const problem = new ProblemError('request_timeout', `No more of the body came for ${seconds} seconds.`);
        sendProblem(reply.header('connection', 'close'), problem);
        // Node no longer tells an answered request that its connection has closed, so its reader would wait for ever.
        response.once('finish', () => request.destroy());
      } else if (awaitsBody || request.socket.writableLength > 0) response.destroy();
      else response.setTimeout(ms);
    });
  });
}
