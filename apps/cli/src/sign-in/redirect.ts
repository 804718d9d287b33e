import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

interface Redirect extends AsyncDisposable {
  uri: string;
  /** The address that the issuer sent the browser to. */
  arrival: Promise<URL>;
}

/** Any page in the browser can call this port, so only the request with this login's state counts. */
export async function listenForRedirect(port: number, state: string): Promise<Redirect> {
  const server = createServer().listen(port, '127.0.0.1');
  await once(server, 'listening');
  const uri = `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`;
  const arrival = new Promise<URL>((resolve) => {
    server.on('request', (request, response) => {
      const url = new URL(uri);
      url.search = request.url?.replace(/^[^?]*/, '') ?? '';
      if (url.searchParams.get('state') !== state) return void response.writeHead(404).end();
      response.writeHead(200, { 'content-type': 'text/plain' });
      response.end('You can close this page and go back to the terminal.\n', () => resolve(url));
    });
  });
  const close = async (): Promise<void> => server.close().closeAllConnections();
  return { uri, arrival, [Symbol.asyncDispose]: close };
}
