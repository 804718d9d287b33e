import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { PROBLEM_STATUS, ProblemError } from '#contracts';

export interface Received {
  /** Such as `GET /v1/stacks`, still escaped. */
  route: string;
  query: Record<string, string>;
  headers: IncomingHttpHeaders;
  body: any;
}

/** Returns a body, throws a ProblemError, or returns nothing and answers by itself. */
type Answer = (request: Received, response: ServerResponse) => unknown;

/** A loopback server whose answers a test writes, for the timings and faults that a real one will not make on demand. */
export async function scriptedApi(routes: Record<string, Answer> = {}) {
  const received: Received[] = [];
  const server = createServer((request, response) => {
    void buffer(request).then((bytes) => {
      const { pathname, searchParams } = new URL(request.url!, 'http://127.0.0.1');
      const { headers } = request;
      const body = headers['content-type'] === 'application/json' ? JSON.parse(bytes.toString()) : bytes;
      const call = { route: `${request.method} ${pathname}`, query: Object.fromEntries(searchParams), headers, body };
      received.push(call);
      answer(routes[call.route], call, response);
    });
  });
  const listen = (port: number) => once(server.listen({ port, host: '127.0.0.1', backlog: 1024 }), 'listening');
  const stop = async () => {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  };
  await listen(0);
  const { port } = server.address() as AddressInfo;
  onTestFinished(stop);
  return {
    url: `http://127.0.0.1:${port}`,
    routes,
    stop,
    start: () => listen(port),
    calls: (route: string) => received.filter((call) => call.route === route),
  };
}

function answer(route: Answer | undefined, call: Received, response: ServerResponse) {
  try {
    if (!route) throw new ProblemError('not_found', `There is no ${call.route}.`);
    const body = route(call, response);
    if (body !== undefined) response.end(typeof body === 'string' ? body : JSON.stringify(body));
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    const { code, message: detail, diagnostics } = error;
    const status = PROBLEM_STATUS[code];
    response.writeHead(status, { 'content-type': 'application/problem+json' });
    response.end(JSON.stringify({ type: 'about:blank', title: code, status, code, detail, diagnostics }));
  }
}

export const page = (items: unknown[], nextCursor: string | null = null) => ({ items, nextCursor });

export const sse = (id: number, event: unknown) => `id: ${id}\ndata: ${JSON.stringify(event)}\n\n`;
