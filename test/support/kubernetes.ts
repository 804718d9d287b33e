import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { get } from 'node:https';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { freePort, startProcess } from './process.js';
import { writeStackFiles } from './stack-files.js';
import { tools } from './tools.js';

/** A real API server on its own etcd, with no controllers or nodes, and a token that may do anything. */
export async function startKubernetes() {
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const folder = await writeStackFiles({
    'tokens.csv': `${token},admin,admin,system:masters\n`,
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
  const server = startProcess(tools.kubeApiServer, [
    `--etcd-servers=${store}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    `--secure-port=${port}`,
    '--endpoint-reconciler-type=none',
    '--service-cluster-ip-range=10.0.0.0/24',
    `--cert-dir=${file('certificates')}`,
    `--token-auth-file=${file('tokens.csv')}`,
    `--service-account-issuer=${url}`,
    `--service-account-key-file=${file('accounts.pem')}`,
    `--service-account-signing-key-file=${file('accounts.pem')}`,
  ]);

  /** The status is 0 while nothing listens. */
  const read = (route: string) =>
    new Promise<{ status: number; text: string }>((resolve) => {
      const options = { headers: { authorization: `Bearer ${token}` }, rejectUnauthorized: false, agent: false };
      get(url + route, options, (response) => {
        resolve(text(response).then((body) => ({ status: response.statusCode!, text: body })));
      }).on('error', () => resolve({ status: 0, text: '' }));
    });
  await server.until(async () => (await read('/readyz')).status === 200);
  return { url, token, read, stop: () => Promise.all([server.kill(), etcd.kill()]) };
}
