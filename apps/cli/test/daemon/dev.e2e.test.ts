import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { collect, stackd, stackdProgram } from '../../../../test/support/cli.js';
import { type Dev, startDev } from '../../../../test/support/daemon.js';
import { temporaryDirectory, writeStackFiles } from '../../../../test/support/stack-files.js';
import { tools } from '../../../../test/support/tools.js';
import { findLocalDaemon } from '../../src/daemon/discovery.js';
import { postgresAccount } from '../../src/daemon/postgres/account.js';
import { childrenOf, isAlive } from './processes.js';

const gate = temporaryDirectory();
const workerOf = (dev: Dev) => childrenOf(dev.pid).find(({ command }) => command.includes('worker-child'));

/** Its apply ends when `release` appears in `folder`. */
const gatedStack = (folder: string) =>
  writeStackFiles({
    'main.tfcomponent.hcl': `
      required_providers {
        terraform = { source = "terraform.io/builtin/terraform" }
      }
      provider "terraform" "this" {}
      component "gate" {
        source    = "./gate"
        providers = { terraform = provider.terraform.this }
      }`,
    'main.tfdeploy.hcl': 'deployment "test" {}',
    'gate/main.tf': `
      resource "terraform_data" "gate" {
        provisioner "local-exec" {
          working_dir = ${JSON.stringify(folder)}
          command     = "until [ -e release ]; do sleep 0.05; done"
        }
      }`,
  });

describe('a running daemon', () => {
  const adminToken = 'chosen-admin-token';
  let dev: Dev;

  beforeAll(async () => {
    const dataDir = temporaryDirectory();
    chmodSync(dataDir, 0o755);
    const PATH = `${path.dirname(tools.tofu)}:${process.env.PATH}`;
    dev = await startDev({
      program: stackdProgram,
      dataDir,
      args: ['--sandbox-path', gate],
      env: { PATH, STACKD_ADMIN_TOKEN: adminToken },
    });
  });
  afterAll(() => dev.stop());

  it('says where it is, which engines it found and what to try, and little else', () => {
    expect(dev.output()).toContain(`stackd is ready at ${dev.url}`);
    expect(dev.output()).toMatch(/Terraform 1\.\d+[^]*OpenTofu 1\.\d+[^]*stackd apply/);
    expect(dev.output()).not.toContain(adminToken);
    expect(dev.output().split('\n').length).toBeLessThan(20);
  });

  it('is found by the CLI through its data directory', async () => {
    expect(await findLocalDaemon(dev.dataDir)).toEqual({ url: dev.url, token: adminToken });
    const { status, json } = await stackd(['doctor', '--json'], { env: { STACKD_DATA_DIR: dev.dataDir } });
    expect(json.findings).toContainEqual(expect.objectContaining({ check: 'workers', status: 'ok' }));
    expect(status).toBe(0);
  });

  it("closes all that it makes to other users, and leaves the user's folder as it was", () => {
    const open = readdirSync(dev.dataDir).filter((name) => statSync(path.join(dev.dataDir, name)).mode & 0o077);
    expect(open).toEqual([]);
    expect(statSync(dev.dataDir).mode & 0o777).toBe(0o755);
  });

  it("puts no secret in a child's command line or environment", () => {
    const { passwords, ...keys } = JSON.parse(readFileSync(path.join(dev.dataDir, 'secrets.json'), 'utf8'));
    const visible = JSON.stringify(childrenOf(dev.pid));
    expect(visible).toMatch(/postgres[^]*worker-child|worker-child[^]*postgres/);
    for (const secret of Object.values({ ...passwords, ...keys, adminToken })) expect(visible).not.toContain(secret);
  });

  it('refuses a second daemon on its data directory, or on its port', async () => {
    const [sameData, samePort] = await Promise.all([
      stackd(['dev', '--data-dir', dev.dataDir, '--port', '0', '--engine', tools.tofu]),
      stackd(['dev', '--data-dir', temporaryDirectory(), '--port', new URL(dev.url).port, '--engine', tools.tofu]),
    ]);
    expect(sameData).toMatchObject({ status: 1, stderr: expect.stringContaining(`stackd dev (process ${dev.pid})`) });
    expect(samePort).toMatchObject({ status: 1, stderr: expect.stringMatching(/is in use[^]*--port/) });
  });

  it('replaces a worker that dies', async () => {
    const killedAt = new Date();
    const known = (await collect(dev.client.workers())).map(({ id }) => id);
    process.kill(workerOf(dev)!.pid, 'SIGKILL');
    await expect.poll(() => dev.output()).toContain('The worker ended (SIGKILL)');
    const isNew = ({ id, lastSeenAt }: any) => !known.includes(id) && new Date(lastSeenAt) > killedAt;
    await expect.poll(async () => (await collect(dev.client.workers())).some(isNew)).toBe(true);
  });

  it('leaves no process after kill -9, and takes over at the next start', async () => {
    await dev.client.createStack({ name: 'kept' });
    const children = childrenOf(dev.pid).map(({ pid }) => pid);
    await dev.kill();
    expect(await findLocalDaemon(dev.dataDir)).toBeUndefined();
    await expect.poll(() => children.filter(isAlive)).toEqual([]);
    await dev.restart();
    expect(await dev.client.stack('kept')).toMatchObject({ name: 'kept' });
  });

  it('lets a running apply finish and store its state before it stops', async () => {
    const apply = dev.startCli(['apply', await gatedStack(gate), '--stack', 'gated', '--auto-approve']);
    await apply.until(() => JSON.stringify(childrenOf(workerOf(dev)!.pid)).includes('apply'));
    const children = childrenOf(dev.pid).map(({ pid }) => pid);
    const stopped = dev.stop();
    await expect.poll(() => dev.output()).toContain('Stopping');
    writeFileSync(path.join(gate, 'release'), '');
    expect(await stopped).toBe(0);
    await expect.poll(() => children.filter(isAlive)).toEqual([]);

    await dev.restart();
    expect(await apply.exited).toBe(0);
    const [deployment] = await collect(dev.client.deployments('gated'));
    expect(deployment!.components).toMatchObject([{ address: 'component.gate', resources: 1 }]);
  });
});

it('runs as an ordinary user, and never replaces a key that has gone missing', async () => {
  const account = await postgresAccount();
  const dataDir = temporaryDirectory();
  await account.own(dataDir);
  // Bubblewrap refuses a user with capabilities, as this account is under root.
  const args = ['--sandbox=off'];
  const dev = await startDev({
    engine: tools.tofu,
    args,
    dataDir,
    through: (...command) => account.command(...command),
  });
  expect(await collect(dev.client.workers())).toHaveLength(1);
  expect(await dev.stop()).toBe(0);
  expect(statSync(path.join(dataDir, 'secrets.json')).uid).not.toBe(0);

  await writeStackFiles({ 'secrets.json': null }, dataDir);
  await expect(dev.restart()).rejects.toThrow(/secrets\.json is missing[^]*backup/);
});

it('names the flag when the engine is not there', async () => {
  const { status, stderr } = await stackd(['dev', '--data-dir', temporaryDirectory(), '--port=0', '--engine=./none']);
  expect(status).toBe(1);
  expect(stderr).toContain('--engine (STACKD_ENGINE): There is no program "./none"');
});
