import { buffer } from 'node:stream/consumers';
import { serveOnLoopback } from './loopback.js';

interface Answer {
  status: number;
  body?: Buffer;
}

/** `call` is the method and the last fixed word of a worker's route, as in "POST heartbeat". */
type Rule = (call: string, forward: () => Promise<Answer>) => Answer | Promise<Answer>;

const FIXED_WORDS = /^\/worker\/v1\/(?:(?:jobs|workers)\/[^/]+\/)?(\w+)/;

/** A load balancer between workers and servers, whose rule may delay, drop or fail any call. */
export async function startBalancer(servers: { url: string }[], rule: Rule = (_, forward) => forward()) {
  /** As the servers gave them. */
  const answers: { call: string; status: number }[] = [];
  let turn = 0;

  const url = await serveOnLoopback((request, response) => {
    const { method, url: path = '' } = request;
    const call = `${method} ${FIXED_WORDS.exec(path)?.[1]}`;
    const headers = Object.entries(request.headers).filter(([name]) => /^(authorization|content-type)$/.test(name));
    // As proxies do, it tells the server when a worker hangs up on its claim.
    const hangUp = new AbortController();
    if (call === 'POST claims') response.once('close', () => hangUp.abort());
    const forward = async (body: Buffer) => {
      const init = { method, headers: headers as [string, string][], body: body.length > 0 ? body : undefined };
      const send = () => fetch(servers[turn++ % servers.length]!.url + path, { ...init, signal: hangUp.signal });
      const reply = await send().catch(send);
      answers.push({ call, status: reply.status });
      return { status: reply.status, body: Buffer.from(await reply.arrayBuffer()) };
    };
    void buffer(request)
      .then((body) => rule(call, () => forward(body)))
      .catch((): Answer => ({ status: 502 }))
      .then(({ status, body }) => response.writeHead(status).end(body));
  });
  return {
    url,
    statusesOf: (call: string) => answers.filter((each) => each.call === call).map(({ status }) => status),
  };
}
