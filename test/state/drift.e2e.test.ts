import { afterAll, beforeAll, expect, it } from 'vitest';
import { echo, stackOf } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { startCluster, type Cluster, type ClusterServer } from '../support/cluster.js';
import { applied, approve, createStack, settled } from '../support/stacks.js';
import { deploymentOf } from './support.js';
import { startVaultStack, type VaultStack } from './vault-stack.js';

let cluster: Cluster;
let server: ClusterServer;
let shop: VaultStack;
beforeAll(async () => {
  cluster = await startCluster();
  server = await cluster.startServer();
  [shop] = await Promise.all([startVaultStack(server.url), cluster.startWorker()]);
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
