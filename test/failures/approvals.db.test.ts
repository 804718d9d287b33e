import { describe, expect, it } from 'vitest';
import { withClient } from '../../apps/cli/src/daemon/postgres/connection.js';
import { gate } from '../support/cloud.js';
import { useInProcess } from '../support/in-process.js';
import { DrivenStack, oneComponent, until } from '../support/runs.js';

const here = useInProcess({ serverCount: 2 });
const stackNamed = (name: string) => DrivenStack.create(here.server.client, { name }, oneComponent(''));

describe('a plan', () => {
  it('that 20 people approve at once, on two servers, is applied once', async () => {
    const [worker, stack] = [await here.startWorker(), await stackNamed('popular')];
    const id = await stack.propose();
    const clients = Array.from({ length: 20 }, (_, n) => here.servers[n % 2]!.client);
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
    expect(worker.applied).toHaveLength(1);
  });

  it('that another run has made stale is refused, and a retry is a new plan', async () => {
    const [worker, stack] = [await here.startWorker(), await stackNamed('overtaken')];
    const id = await stack.propose();
    await stack.apply();
    await expect(stack.client.approve(id, {})).rejects.toMatchObject({ code: 'plan_stale' });
    expect((await stack.client.run(id)).status).toBe('stale');
    expect((await stack.apply()).changes).toEqual([]);
    expect(worker.applied).toHaveLength(1);
  });

  it('is never applied beside another of its deployment', async () => {
    const { open, opened } = gate();
    const worker = await here.startWorker({ before: ({ task }) => task.kind === 'apply' && opened });
    const stack = await stackNamed('contested');
    const rivals = await Promise.all([stack.propose(), stack.propose()]);
    await Promise.allSettled([stack.client.approve(rivals[0], {}), here.servers[1]!.client.approve(rivals[1], {})]);
    await until(() => worker.claimed.some(({ task }) => task.kind === 'apply'));
    const third = await stack.start();
    expect(await until(async () => (await stack.client.run(third)).reason)).toContain('is changing this deployment');

    open();
    expect((await stack.reach(third, 'applied')).changes).toEqual([]);
    const runs = await Promise.all(rivals.map((id) => stack.client.run(id)));
    expect(runs.map(({ status }) => status).sort()).toEqual(['applied', 'stale']);
    expect(worker.applied).toHaveLength(1);
  });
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
  await withClient(here.server.settings.databaseUrl, (db) => db.query(forget));
  expect(await start('once')).toBe(first);
  expect(await start('another')).not.toBe(first);
});

it('finishes 50 deployments that are started at once on two servers', async () => {
  await here.startWorker();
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
    deployments.map((name, n) => stack.start({ deployments: [name] }, here.servers[n % 2]!.client)),
  );
  for (const id of ids) expect((await stack.reach(id, 'applied')).changes).toHaveLength(1);
  expect(new Set(ids).size).toBe(50);
});
