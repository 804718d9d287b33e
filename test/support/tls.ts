import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request as plainRequest, type IncomingMessage } from 'node:http';
import { createServer, request as secureRequest } from 'node:https';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { startProcess } from './process.js';
import { temporaryDirectory } from './stack-files.js';
import { tools } from './tools.js';

export type Certificate = Awaited<ReturnType<typeof loopbackCertificate>>;

/** Self-signed for an address of this machine, so it is its own authority. */
export async function loopbackCertificate(address = '127.0.0.1') {
  const folder = temporaryDirectory();
  const [file, keyFile] = [path.join(folder, 'certificate.pem'), path.join(folder, 'key.pem')];
  const request = 'req -x509 -noenc -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=loopback'.split(' ');
  const args = [...request, '-addext', `subjectAltName=IP:${address}`, '-out', file, '-keyout', keyFile];
  const { status, stderr } = await startProcess(tools.openssl, args).result();
  if (status !== 0) throw new Error(stderr);
  return { file, keyFile, cert: readFileSync(file), key: readFileSync(keyFile) };
}

/** An HTTPS server in front of another, which may start later. It lasts as long as the test file, and gives its URL. */
export async function startTlsRelay(
  { cert, key }: Certificate,
  target: () => string,
  observe: (request: IncomingMessage) => void = () => {},
  address = '127.0.0.1',
) {
  const server = createServer({ cert, key }, (incoming, outgoing) => {
    observe(incoming);
    const { method, headers, url } = incoming;
    const send = target().startsWith('https:') ? secureRequest : plainRequest;
    const onward = send(target(), { method, headers, path: url, ca: cert, agent: false }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode!, reply.headers)),
    );
    incoming.pipe(onward.on('error', () => outgoing.destroy()));
  }).unref();
  await once(server.listen(0, address), 'listening');
  return `https://${address}:${(server.address() as AddressInfo).port}`;
}
