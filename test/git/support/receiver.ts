import { text } from 'node:stream/consumers';
import { serveOnLoopback } from '../../support/loopback.js';

/** A webhook's receiver. It answers with these statuses in turn, and then with 204. */
export async function receiver(...statuses: number[]) {
  const received: { path: string; headers: any; body: string }[] = [];
  const url = await serveOnLoopback(async (request, response) => {
    received.push({ path: request.url!, headers: request.headers, body: await text(request) });
    response.writeHead(statuses.shift() ?? 204, { location: '/elsewhere' }).end();
  });
  return { url, received };
}
