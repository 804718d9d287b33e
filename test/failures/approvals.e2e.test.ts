import { beforeAll, describe, expect, it } from 'vitest';
import { withClient } from '../../apps/cli/src/daemon/postgres/connection.js';
import { accessTo } from '../support/cli.js';
import type { ClusterServer, ClusterWorker } from '../support/cluster.js';
import { DrivenStack, gatedStack, oneComponent, until } from '../support/runs.js';
import { useInstallation } from './installation.js';

const here = useInstallation({ STACKD_LEASE_SECONDS: '30' });
let twin: ClusterServer;
let worker: ClusterWorker;

beforeAll(async () => {
  [twin, worker] = await Promise.all([
    here.cluster.startServer(),
    here.cluster.startWorker({ args: ['--concurrency', '4'] }),
  ]);
});

async function ungatedStack(name: string) {
  const stack = await gatedStack(here.server.client, { name });
  stack.release();
  return stack;
}

describe.concurrent('a plan', () => {
  it('that 20 people approve at once, on two servers, is applied once', async () => {
    const stack = await ungatedStack('popular');
    const id = await stack.propose();
    const clients = Array.from({ length: 20 }, (_, n) => accessTo((n % 2 ? twin : here.server).url, twin.token).client);
    const answers = await Promise.all(
      clients.map((client) =>
        client.approve(id, {}).then(
          ({ status }) => status,
          ({ code }) => code,
        ),
      ),
    );
    expect(answers.sort((a, b) => a.localeCompare(b))).toEqual(['approved', ...Array(19).fill('plan_stale')]);
    await stack.reach(id, 'applied');
    await expect(stack.client.approve(id, {})).rejects.toMatchObject({ code: 'plan_stale' });
    expect(stack.cloud.labels()).toEqual(['quick', 'slow']);
  });

  it('that another run has made stale is refused, and a retry is a new plan', async () => {
    const stack = await ungatedStack('overtaken');
    const id = await stack.propose();
    await stack.apply();
    await expect(stack.client.approve(id, {})).rejects.toMatchObject({ code: 'plan_stale' });
    expect((await stack.client.run(id)).status).toBe('stale');
    expect((await stack.apply()).changes).toEqual([]);
    expect(stack.cloud.labels()).toEqual(['quick', 'slow']);
  });

  it('is never applied beside another of its deployment', async () => {
    const stack = await gatedStack(here.server.client, { name: 'contested' });
    const rivals = await Promise.all([stack.propose(), stack.propose()]);
    await Promise.allSettled([stack.client.approve(rivals[0], {}), twin.client.approve(rivals[1], {})]);
    await until(() => stack.cloud.labels().includes('slow'));
    const third = await stack.start();
    expect(await until(async () => (await stack.client.run(third)).reason)).toContain('is changing this deployment');

    stack.release();
    expect((await stack.reach(third, 'applied')).changes).toEqual([]);
    const runs = await Promise.all(rivals.map((id) => stack.client.run(id)));
    expect(runs.map(({ status }) => status).sort()).toEqual(['applied', 'stale']);
    expect(stack.cloud.labels()).toEqual(['quick', 'slow']);
  });
});

it('applies a plan that was made before every process restarted', async () => {
  const stack = await ungatedStack('patient');
  const id = await stack.propose();
  await Promise.all([here.server.kill(), twin.kill(), worker.kill()]);
  await Promise.all([here.cluster.postgres.restart(), here.cluster.valkey.restart()]);
  await Promise.all([here.server.restart(), twin.restart(), worker.restart()]);
  await stack.client.approve(id, {});
  await stack.reach(id, 'applied');
  expect(await stack.recorded()).toEqual(stack.marked());
});

it('starts no second run for a request whose server died before it recorded the answer', async () => {
  const { url, token, client } = here.server;
  const { configurationId } = await DrivenStack.create(client, { name: 'repeated' }, oneComponent(''));
  const start = async (key: string) => {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json', 'idempotency-key': key };
    const body = JSON.stringify({ configurationId, operation: 'plan' });
    const { runs }: any = await (
      await fetch(`${url}/v1/stacks/repeated/runs`, { method: 'POST', headers, body })
    ).json();
    return runs[0].id;
  };

  const first = await start('once');
  const forget = `UPDATE "IdempotentRequest" SET answer = NULL, "leaseEndsAt" = now() - interval '1 hour'`;
  await withClient(here.cluster.databaseUrl, (db) => db.query(forget));
  expect(await start('once')).toBe(first);
  expect(await start('another')).not.toBe(first);
});

it('finishes 50 deployments that are started at once on two servers', async () => {
  const deployments = Array.from({ length: 50 }, (_, n) => `d${n}`);
  const stack = await DrivenStack.create(
    here.server.client,
    { name: 'fleet' },
    {
      ...oneComponent('resource "terraform_data" "a" {}'),
      'main.tfdeploy.hcl': deployments.map((name) => `deployment "${name}" {}\n`).join(''),
    },
  );
  const ids = await Promise.all(
    deployments.map((name, n) => stack.start({ deployments: [name] }, (n % 2 ? twin : here.server).client)),
  );
  for (const id of ids) expect((await stack.reach(id, 'applied')).changes).toHaveLength(1);
  expect(new Set(ids).size).toBe(50);
}, 300_000);
