import { afterAll, beforeAll, expect, it } from 'vitest';
import { stackd } from '../../../../test/support/cli.js';
import { type Cluster, type ClusterServer, startCluster } from '../../../../test/support/cluster.js';
import { freePort } from '../../../../test/support/process.js';
import { temporaryDirectory } from '../../../../test/support/stack-files.js';
import { tools } from '../../../../test/support/tools.js';

let cluster: Cluster;
let server: ClusterServer;

beforeAll(async () => {
  cluster = await startCluster({ env: { STACKD_SANDBOX_NETWORK: '' } });
  server = await cluster.startServer();
});
afterAll(() => cluster.stop());

async function doctor(env = {}) {
  const { status, json } = await server.cli(['doctor', '--json'], {
    env: {
      STACKD_DATABASE_URL: cluster.databaseUrl,
      STACKD_QUEUE_URL: cluster.valkey.url,
      STACKD_ENGINE: tools.tofu,
      STACKD_PROVIDER_MIRROR: tools.providerMirror,
      ...env,
    },
  });
  const having = (wanted: string) => json.findings.filter((each: any) => each.status === wanted);
  return { status, passed: having('ok').map(({ check }: any) => check), failed: having('failed') };
}

it('refuses to start without its settings, and names each', async () => {
  const { status, stderr } = await stackd(['server', '--port', 'eighty']);
  expect(status).toBe(1);
  for (const name of ['--port (STACKD_PORT)', 'STACKD_DATABASE_URL_FILE', 'STACKD_ENCRYPTION_KEY_FILE']) {
    expect(stderr).toContain(name);
  }
});

it('has a doctor who passes a sound installation, and misses a worker that stopped', async () => {
  const worker = await cluster.startWorker();
  const passed = ['database', 'queue', 'engines', 'sandbox', 'network', 'mirror', 'server', 'issuer', 'workers'];
  expect(await doctor()).toEqual({ status: 0, passed, failed: [] });

  expect(await worker.stop()).toBe(0);
  expect(await doctor()).toMatchObject({
    status: 1,
    failed: [{ check: 'workers', detail: 'No worker is registered' }],
  });
});

it('has a doctor who says how to mend each fault, and repeats no password', async () => {
  const nowhere = `127.0.0.1:${await freePort()}`;
  const misnamed = await cluster.startServer({ env: { STACKD_PUBLIC_URL: `http://${nowhere}` } });
  const { status, failed } = await doctor({
    STACKD_URL: misnamed.url,
    STACKD_TOKEN: '',
    STACKD_DATABASE_URL: Object.assign(new URL(cluster.databaseUrl), { password: 'hunter2' }).href,
    STACKD_QUEUE_URL: `redis://:hunter2@${nowhere}`,
    STACKD_ENGINE: process.execPath,
    STACKD_PROVIDER_MIRROR: temporaryDirectory(),
  });
  const fault = (detail: string, advice: string) => ({
    detail: expect.stringContaining(detail),
    advice: expect.stringContaining(advice),
  });
  expect(status).toBe(1);
  expect(failed).toMatchObject([
    fault('password authentication failed', 'STACKD_DATABASE_URL'),
    fault('ECONNREFUSED', 'STACKD_QUEUE_URL'),
    fault(process.execPath, '--engine'),
    fault('holds no provider', '--provider-mirror'),
    fault(`No answer from http://${nowhere}`, '--public-url'),
  ]);
  expect(JSON.stringify(failed)).not.toContain('hunter2');
  expect(await misnamed.stop()).toBe(0);
});
