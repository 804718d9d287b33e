import { once } from 'node:events';
import { createServer, request, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

interface Answer {
  status: number;
  body: string;
}

/** Sees each request first. It may hold it, answer it, or look at the reply that `forward` gets. */
type Observer = (
  request: IncomingMessage,
  body: string,
  forward: () => Promise<Answer>,
) => Promise<Answer | undefined | void>;

/** A loopback server in front of another, for tests that need to see what a provider sends. */
export async function startRelay(target: string, observe: Observer) {
  const relay = async (incoming: IncomingMessage, outgoing: ServerResponse) => {
    const sent = await buffer(incoming);
    const forward = async () => {
      const { method, headers } = incoming;
      const onward = request(target, { method, headers, path: incoming.url, agent: false }).end(sent);
      const [reply] = (await once(onward, 'response')) as [IncomingMessage];
      outgoing.setHeader('content-type', reply.headers['content-type'] ?? 'text/plain');
      return { status: reply.statusCode!, body: (await buffer(reply)).toString() };
    };
    try {
      const { status, body } = (await observe(incoming, sent.toString(), forward)) ?? (await forward());
      outgoing.writeHead(status).end(body);
    } catch (error) {
      outgoing.writeHead(400).end(String(error));
    }
  };
  const server = createServer((incoming, outgoing) => void relay(incoming, outgoing));
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop() {
      server.close().closeAllConnections();
    },
  };
}
