import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { request } from 'node:https';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { freePort, startProcess } from './process.js';
import { writeStackFiles } from './stack-files.js';
import type { Certificate } from './tls.js';
import { tools } from './tools.js';

export type Kubernetes = Awaited<ReturnType<typeof startKubernetes>>;

/**
 * A real API server with RBAC on its own etcd, with no controllers or nodes, and a token that may do anything. It serves
 * the certificate, and trusts an issuer that does.
 */
export async function startKubernetes(certificate: Certificate, authenticationConfig: string) {
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const folder = await writeStackFiles({
    'tokens.csv': `${token},admin,admin,system:masters\n`,
    'authentication.yaml': authenticationConfig,
    'accounts.pem': privateKey.export({ type: 'sec1', format: 'pem' }).toString(),
  });
  const file = (name: string) => path.join(folder, name);
  const [store, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const port = await freePort();
  const url = `https://127.0.0.1:${port}`;

  const etcd = startProcess(tools.etcd, [
    `--data-dir=${file('etcd')}`,
    `--listen-client-urls=${store}`,
    `--advertise-client-urls=${store}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
  ]);
  const server = startProcess(
    tools.kubeApiServer,
    [
      `--etcd-servers=${store}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      `--secure-port=${port}`,
      '--endpoint-reconciler-type=none',
      '--service-cluster-ip-range=10.0.0.0/24',
      `--tls-cert-file=${certificate.file}`,
      `--tls-private-key-file=${certificate.keyFile}`,
      '--authorization-mode=RBAC',
      `--authentication-config=${file('authentication.yaml')}`,
      `--token-auth-file=${file('tokens.csv')}`,
      `--service-account-issuer=${url}`,
      `--service-account-key-file=${file('accounts.pem')}`,
      `--service-account-signing-key-file=${file('accounts.pem')}`,
    ],
    { env: { SSL_CERT_FILE: certificate.file } },
  );

  /** Takes `METHOD /route`. A body is applied, as the provider does. The status is 0 while nothing listens. */
  const call = (line: string, { as = token, body }: { as?: string; body?: object } = {}) =>
    new Promise<{ status: number; text: string }>((resolve) => {
      const [method, route] = line.split(' ');
      const headers = { authorization: `Bearer ${as}`, 'content-type': 'application/apply-patch+yaml' };
      request(url + route, { method, headers, ca: certificate.cert, agent: false }, (response) => {
        resolve(text(response).then((answer) => ({ status: response.statusCode!, text: answer })));
      })
        .on('error', () => resolve({ status: 0, text: '' }))
        .end(body && JSON.stringify(body));
    });
  const access = [`--server=${url}`, `--token=${token}`, `--certificate-authority=${certificate.file}`];
  const kubectl = (...args: string[]) =>
    startProcess(tools.kubectl, [...access, ...args], { env: { HOME: folder } }).result();

  await server.until(async () => (await call('GET /readyz')).status === 200);
  return { url, token, call, kubectl, stop: () => Promise.all([server.kill(), etcd.kill()]) };
}
