import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';
import { postgresAccount } from '../../../apps/cli/src/daemon/postgres/account.js';
import { freePort, startProcess } from '../../support/process.js';
import { until } from '../../support/runs.js';
import { temporaryDirectory } from '../../support/stack-files.js';
import { tools } from '../../support/tools.js';
import { startValkey } from '../../support/valkey.js';

/** With its default settings, so in session mode. Gives a function that sends a URL of that PostgreSQL through it. */
export async function startPgBouncer(postgresUrl: string) {
  const { hostname, port: target, username, password } = new URL(postgresUrl);
  const [folder, port] = [temporaryDirectory(), await freePort()];
  const [users, settings] = [path.join(folder, 'users.txt'), path.join(folder, 'pgbouncer.ini')];
  writeFileSync(users, `"${username}" "${decodeURIComponent(password)}"\n`);
  const listening = ['listen_addr = 127.0.0.1', `listen_port = ${port}`, 'unix_socket_dir =', `auth_file = ${users}`];
  writeFileSync(
    settings,
    ['[databases]', `* = host=${hostname} port=${target}`, '[pgbouncer]', ...listening, ''].join('\n'),
  );
  const bouncer = startProcess(...(await postgresAccount()).command(tools.pgbouncer, [settings]));
  onTestFinished(async () => {
    await bouncer.kill();
  });
  await bouncer.until(() => bouncer.output().includes('process up'));
  return (url: string) => Object.assign(new URL(url), { port, search: '' }).href;
}

async function startNode() {
  const bus = String(await freePort());
  const file = path.join(temporaryDirectory(), 'nodes.conf');
  const cluster = ['--cluster-enabled', 'yes', '--cluster-port', bus, '--cluster-config-file', file];
  const node = await startValkey([...cluster, '--maxmemory-policy', 'allkeys-lru']);
  const client = new Redis(node.url);
  onTestFinished(async () => {
    client.disconnect();
    await node.stop();
  });
  return { ...node, bus, client };
}

/** Two shards, of which `named` has one slot and `other` the rest. They may evict any key. */
export async function startValkeyCluster() {
  const [named, other] = await Promise.all([startNode(), startNode()]);
  await named.client.call('CLUSTER', 'ADDSLOTS', 0);
  await other.client.call('CLUSTER', 'ADDSLOTSRANGE', 1, 16_383);
  await named.client.call('CLUSTER', 'MEET', '127.0.0.1', new URL(other.url).port, other.bus);
  for (const { client } of [named, other])
    await until(async () => (await client.cluster('INFO')).includes('cluster_state:ok'));
  return { named, other };
}
