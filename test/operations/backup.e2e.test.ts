import { readdirSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it, type TestContext } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { summariesOf } from '../failures/installation.js';
import { collect } from '../support/cli.js';
import { startCloud } from '../support/cloud.js';
import { startCluster } from '../support/cluster.js';
import { DrivenStack, oneComponent, until } from '../support/runs.js';
import { temporaryDirectory } from '../support/stack-files.js';
import { dump, restore, sampleFiles, TEST_KEY, writeSampleBackup } from './sample-installation.js';

// One for each release. Once a version is released its fixture never changes, and later code must go on opening it.
const FIXTURES = path.join(import.meta.dirname, 'fixtures');
if (process.env.WRITE_FIXTURE) await writeSampleBackup(path.join(FIXTURES, `${manifest.version}.dump`));

async function restoredCluster(file: string, { onTestFinished }: TestContext) {
  const cluster = await startCluster({ env: { STACKD_LOG_RETENTION_DAYS: '36500' } });
  onTestFinished(() => cluster.stop());
  await restore(file, cluster);
  return cluster;
}

const RESTORED = 'The database was restored or moved';
const WITH_THE_KEY = { env: { STACKD_ENCRYPTION_KEY: TEST_KEY } };

describe.concurrent('a new installation', () => {
  it('plans no changes from a pg_dump and its key, and does not start with another key', async (context) => {
    const file = path.join(temporaryDirectory(), 'stackd.dump');
    await writeSampleBackup(file);
    const cluster = await restoredCluster(file, context);
    await expect(cluster.startServer()).rejects.toThrow(/encryption key/i);

    const server = await cluster.startServer(WITH_THE_KEY);
    await cluster.startWorker({ serverUrl: server.url });
    const stack = new DrivenStack(server.client, 'sample');
    await stack.upload(sampleFiles(1));
    expect(await stack.plan()).toMatchObject({ changed: false, changes: [] });
  }, 240_000);

  it('has a fixture of this version to open', () => {
    expect(readdirSync(FIXTURES)).toContain(`${manifest.version}.dump`);
  });

  it.for(readdirSync(FIXTURES))('opens all that is in %s', { timeout: 240_000 }, async (name, context) => {
    const cluster = await restoredCluster(path.join(FIXTURES, name), context);
    const { client } = await cluster.startServer(WITH_THE_KEY);
    await cluster.startWorker();
    const stack = new DrivenStack(client, 'sample');

    const runs = (await collect(client.runs('sample'))).reverse();
    expect(runs.map(({ status }) => status)).toEqual(['applied', 'planned', 'discarded', 'awaiting_approval']);
    for (const { id, finishedAt } of runs) {
      expect((await client.run(id)).changes).toContainEqual(expect.objectContaining({ component: 'component.app' }));
      expect(JSON.stringify(await client.plan(id, 1))).toContain('terraform_data.item');
      expect(await stack.log(id)).toContain('Plan to create');
      if (finishedAt) expect((await collect(client.events(id))).length).toBeGreaterThan(3);
    }
    const versions = await collect(client.stateVersions(stack.dev));
    expect(versions.map(({ component }) => component)).toEqual(['component.app', 'component.base']);
    for (const { component, id: version } of versions) {
      expect(await client.state(stack.dev, { component, version })).toContain('grüezi');
    }
    expect(await client.outputs(stack.dev)).toMatchObject({ text: { value: 'grüezi' } });
    expect(await collect(client.variableSets())).toMatchObject([{ name: 'shared', variables: [{ key: 'greeting' }] }]);

    // The variable's value is never shown, but a plan with any other would have changes.
    await stack.upload(sampleFiles(1));
    expect((await stack.plan()).changes).toEqual([]);

    const { id, engine } = runs.at(-1)!;
    expect(summariesOf(await client.run(id))).toContain(RESTORED);
    await client.approve(id, {});
    const [worker] = await collect(client.workers());
    if (worker!.engines[0]!.version === engine!.version) await stack.reach(id, 'applied');
    else expect(await until(async () => (await client.run(id)).reason)).toContain(engine!.version);
  });
});

it('applies nothing again that was queued in a restored dump', { timeout: 240_000 }, async ({ onTestFinished }) => {
  const cluster = await startCluster();
  onTestFinished(() => cluster.stop());
  const server = await cluster.startServer();
  const { client } = server;
  const cloud = await startCloud();
  const rule = 'orchestrate "auto_approve" "all" {\n check {\n condition = true\n reason = ""\n}\n}';
  const stackOf = (name: string, settings = {}, files = {}) =>
    DrivenStack.create(client, { name, ...settings }, { ...oneComponent(cloud.resource(name)), ...files });
  const [unplanned, approved, waiting, ruled] = await Promise.all([
    stackOf('unplanned', { pool: 'later' }),
    stackOf('approved', { applyPool: 'later' }),
    stackOf('waiting'),
    stackOf('ruled', {}, { 'rule.tfdeploy.hcl': rule }),
  ]);
  await cluster.startWorker();
  const ids = await Promise.all([unplanned.start(), approved.start(), waiting.propose(), ruled.plan()]);
  await until(async () => (await approved.jobs(ids[1], 'apply')).length > 0);
  const file = path.join(temporaryDirectory(), 'stackd.dump');
  await dump(file, cluster);

  // A restart is no restore.
  await cluster.postgres.restart();
  await server.restart();
  const later = await cluster.startWorker({ pool: 'later' });
  await Promise.all([unplanned.reach(ids[0], 'applied'), approved.reach(ids[1], 'applied')]);
  await server.stop();
  await restore(file, cluster, '--clean');
  await server.restart();

  expect(await unplanned.reach(ids[0], 'cancelled')).toMatchObject({ reason: expect.stringContaining(RESTORED) });
  expect((await approved.reach(ids[1], 'failed')).hold?.atRisk).toMatchObject([{ address: 'terraform_data.approved' }]);
  expect(await client.run(ids[2])).toMatchObject({ status: 'awaiting_approval', diagnostics: [{ summary: RESTORED }] });
  const byRule = await ruled.propose();
  expect((await client.run(byRule)).reason).toContain(RESTORED);
  expect(later.running()).toBe(true);
  expect(cloud.labels().sort()).toEqual(['approved', 'unplanned']);

  await Promise.all([client.approve(ids[2], {}), client.approve(byRule, {})]);
  await Promise.all([waiting.reach(ids[2], 'applied'), ruled.reach(byRule, 'applied')]);
  expect(await collect(client.access.audit({ action: 'database.restored' }))).toHaveLength(1);
});
