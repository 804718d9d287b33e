import { afterAll, beforeAll, expect, it } from 'vitest';
import { withClient } from '../../apps/cli/src/daemon/postgres/connection.js';
import { echo, stackOf } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { startCluster, type Cluster, type ClusterServer } from '../support/cluster.js';
import { until } from '../support/runs.js';
import { applied, approve, createStack, settled } from '../support/stacks.js';
import { deploymentOf } from './support.js';
import { startVaultStack, type VaultStack } from './vault-stack.js';

let cluster: Cluster;
let server: ClusterServer;
let shop: VaultStack;
beforeAll(async () => {
  cluster = await startCluster();
  server = await cluster.startServer();
  [shop] = await Promise.all([startVaultStack(server.url), cluster.startServer(), cluster.startWorker()]);
});
afterAll(() => Promise.all([cluster?.stop(), shop?.stop()]));

it('shows a secret that was changed or deleted by hand, and only that, and mints no apply token to find or accept it', async () => {
  const { client } = server;
  const stack = await createStack(client);
  const check = async () => settled(client, (await client.checkDrift(stack.name)).runs[0]!);
  const status = async () => (await client.deployment(deploymentOf(stack))).drift?.status;
  const created = applied(await stack.apply(shop.files));
  const state = await stack.state('component.secrets');
  shop.logins.length = 0;
  // A later upload is not what was applied.
  await stack.upload(stackOf(echo('other')));

  const untouched = await check();
  expect(untouched).toMatchObject({ status: 'planned', drifted: false, configurationId: created.configurationId });
  expect(await status()).toBe('none');

  await shop.vault.call('POST shop/db', { password: 'changed-by-hand' });
  const { status: exitStatus, stdout } = await server.cli([
    'drift',
    'check',
    '--stack',
    stack.name,
    '--detailed-exitcode',
  ]);
  expect(exitStatus).toBe(2);
  expect(stdout).toMatch(/vault_generic_secret.db\[0\] has changed[^]*Drift: 1 changed and 0 deleted/);
  expect(stdout).not.toMatch(/changed-by-hand|as-applied|module\.component/);
  expect(await status()).toBe('drifted');
  expect(await stack.state('component.secrets')).toEqual(state);

  const refresh = await stack.run(shop.files, { refreshOnly: true });
  expect(refresh).toMatchObject({ status: 'awaiting_approval', drifted: true });
  applied(await approve(client, refresh));
  expect(JSON.stringify(await stack.state('component.secrets'))).toContain('changed-by-hand');
  expect((await shop.vault.call('GET shop/db')).body.data).toEqual({ password: 'changed-by-hand' });
  expect(await status()).toBe('resolved');

  // The module's output indexes this instance, which fails the engine's refresh-only plan.
  await shop.vault.call('DELETE shop/db');
  const { components } = await client.plan((await check()).id, 1);
  expect(components).toMatchObject([
    { resources: [], drift: [{ address: 'vault_generic_secret.db[0]', actions: ['delete'] }] },
  ]);

  const later = (await collect(client.runs(stack.name))).filter(({ id }) => id !== created.id);
  const jobs = (await Promise.all(later.map(({ id }) => collect(client.jobs(id))))).flat();
  const minted = jobs.flatMap(({ identities }) => identities.map(({ claims }) => claims['terraform_operation']));
  expect(minted).toEqual(Array(5).fill('plan'));
  expect(new Set(shop.logins)).toEqual(new Set(['plan']));
});

it('starts one check for each period when two servers reach for it, and makes up for no missed period', async () => {
  const { client } = server;
  const stack = await createStack(client);
  const files = stackOf(echo('a'), { 'main.tfdeploy.hcl': 'deployment "test" {}\ndeployment "unapplied" {}' });
  applied(await stack.run(files, { deployments: ['test'], autoApprove: true }));
  await stack.run(files, { deployments: ['unapplied'], operation: 'plan' });
  const { id } = await client.deployment(deploymentOf(stack));
  const checks = async () => (await collect(client.runs(stack.name))).filter(({ mode }) => mode === 'drift');

  await withClient(cluster.databaseUrl, async (db) => {
    const waiters = async () => (await db.query('SELECT 1 FROM pg_locks WHERE NOT granted')).rowCount;
    const periodStart = async () =>
      (await db.query('SELECT "driftPeriodAt" AS at FROM "Deployment" WHERE id = $1', [id])).rows[0].at;

    /** Holds the row until both servers have found the check due, and wait to claim it. */
    async function race() {
      await db.query('BEGIN');
      await db.query('SELECT 1 FROM "Deployment" WHERE id = $1 FOR UPDATE', [id]);
      await client.updateStack(stack.name, { driftInterval: 3600 });
      await until(async () => (await waiters()) === 2);
      const before = (await checks()).length;
      await db.query('COMMIT');
      await settled(client, await until(async () => (await checks()).at(-1 - before)));
      await client.updateStack(stack.name, { driftInterval: null });
    }

    await race();
    expect(await checks()).toMatchObject([{ deployment: 'test', author: null, status: 'planned' }]);
    const first = await periodStart();

    await db.query(`UPDATE "Deployment" SET "driftPeriodAt" = "driftPeriodAt" - interval '5 hours' WHERE id = $1`, [
      id,
    ]);
    await race();
    expect(await checks()).toHaveLength(2);
    expect(await periodStart()).toEqual(first);
  });
  expect((await client.deployment(deploymentOf(stack))).latestRun).toMatchObject({ mode: 'normal' });
});
