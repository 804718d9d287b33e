import type { ServerResponse } from 'node:http';
import type { FastifyInstance } from 'fastify';

const GRACE_MS = 10_000;
const SWEEP_MS = 20;

/** On closing, requests get a while to finish. Event streams never would, so they are cut and their clients resume. */
export function closePromptly(fastify: FastifyInstance): void {
  const { server } = fastify;
  const responses = new Set<ServerResponse>();
  server.on('request', (_, response: ServerResponse) => {
    responses.add(response);
    response.once('close', () => responses.delete(response));
  });

  fastify.addHook('preClose', async () => {
    if (!server.listening) return;
    const deadline = Date.now() + GRACE_MS;
    const sweeping = setInterval(() => {
      for (const response of responses) if (response.headersSent && !response.writableEnded) response.destroy();
      if (responses.size === 0 || Date.now() > deadline) server.closeAllConnections();
    }, SWEEP_MS);
    server.once('close', () => clearInterval(sweeping));
  });
}
