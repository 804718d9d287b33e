import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import path from 'node:path';
import { pipeline } from 'node:stream';
import { expect, it, onTestFinished } from 'vitest';
import { logLines } from '../failures/installation.js';
import { startCluster } from '../support/cluster.js';
import { startProcess } from '../support/process.js';
import { DrivenStack, oneComponentWithToken } from '../support/runs.js';
import { temporaryDirectory } from '../support/stack-files.js';
import { ISOLATED_NETWORK } from '../support/daemon.js';
import { loopbackCertificate, startTlsRelay } from '../support/tls.js';

const portOf = (url: string) => new URL(url).port;

/** A network namespace with no way out but to one loopback port. Gives a function that puts a command in it. */
async function namespaceReaching(port: string) {
  const socketFile = path.join(temporaryDirectory(), 'out');
  const exit = createServer((inner) => pipeline(inner, connect(Number(port), '127.0.0.1'), inner, () => {})).unref();
  await once(exit.listen(socketFile), 'listening');
  const tunnel = [process.execPath, path.join(import.meta.dirname, 'support/tunnel.mjs'), port, socketFile];
  const script = 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"';
  const holder = startProcess('unshare', ['--map-root-user', '--net', 'sh', '-c', script, 'namespace', ...tunnel]);
  onTestFinished(async () => {
    await holder.kill();
  });
  await holder.until(() => holder.output().includes('ready'));
  const enter = [`--target=${holder.pid}`, '--user', '--net', '--preserve-credentials'];
  return (program: string, args: string[]): [string, string[]] => ['nsenter', [...enter, program, ...args]];
}

it('plans and applies on a worker that reaches only a TLS proxy in front of two servers', async () => {
  const cluster = await startCluster({ env: ISOLATED_NETWORK });
  onTestFinished(() => cluster.stop());
  const [certificate, ...servers] = await Promise.all([
    loopbackCertificate(),
    cluster.startServer(),
    cluster.startServer(),
  ]);
  const live = [...servers];
  let turn = 0;
  const proxy = await startTlsRelay(
    certificate,
    () => live[turn % live.length]!.url,
    () => turn++,
  );
  const through = await namespaceReaching(portOf(proxy));

  const ports = [proxy, cluster.valkey.url, cluster.databaseUrl, ...servers.map(({ url }) => url)].map(portOf);
  const probe = 'for port; do (: </dev/tcp/127.0.0.1/$port) 2>/dev/null && echo $port; done';
  expect((await startProcess('bash', ['-c', probe, 'probe', ...ports], { through }).result()).stdout).toBe(
    `${portOf(proxy)}\n`,
  );

  // Earlier releases needed the queue's URL, and a worker that is still given it starts.
  const env = { NODE_EXTRA_CA_CERTS: certificate.file, STACKD_QUEUE_URL: cluster.valkey.url };
  const worker = await cluster.startWorker({ serverUrl: proxy, env, through });
  const files = oneComponentWithToken('resource "terraform_data" "this" { triggers_replace = timestamp() }');
  const stack = await DrivenStack.create(servers[0].client, { name: 'remote' }, files);
  await stack.apply();
  const first = await stack.recorded();
  expect(Object.keys(first)).toEqual(['terraform_data.this']);

  await live.pop()!.kill();
  await stack.apply();
  expect(await stack.recorded()).not.toEqual(first);
  expect(await worker.stop()).toBe(0);
  expect(logLines(worker.output()).filter(({ level }) => level === 'error')).toEqual([]);
});
