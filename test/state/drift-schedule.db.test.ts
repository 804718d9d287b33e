import { expect, it } from 'vitest';
import { withClient } from '../../apps/cli/src/daemon/postgres/connection.js';
import { echo, stackOf } from '../language/snippets.js';
import { deploymentOf } from './support.js';
import { collect } from '../support/cli.js';
import { useInProcess } from '../support/in-process.js';
import { LOCK_WAITERS } from '../support/postgres.js';
import { until } from '../support/runs.js';
import { applied, createStack, settled } from '../support/stacks.js';

const here = useInProcess({ serverCount: 2 });

it('starts one check for each period when two servers reach for it, and makes up for no missed period', async () => {
  const { client, db: observer, settings } = here.server;
  await here.startWorker();
  const stack = await createStack(client);
  const files = stackOf(echo('a'), { 'main.tfdeploy.hcl': 'deployment "test" {}\ndeployment "unapplied" {}' });
  applied(await stack.run(files, { deployments: ['test'], autoApprove: true }));
  await stack.run(files, { deployments: ['unapplied'], operation: 'plan' });
  const { id } = await client.deployment(deploymentOf(stack));
  const checks = async () => (await collect(client.runs(stack.name))).filter(({ mode }) => mode === 'drift');

  await withClient(settings.databaseUrl, async (db) => {
    const waiters = async () => (await observer.$queryRawUnsafe<unknown[]>(LOCK_WAITERS)).length;
    const periodStart = async () =>
      (await db.query('SELECT "driftPeriodAt" AS at FROM "Deployment" WHERE id = $1', [id])).rows[0].at;

    /** Holds the row until both servers have found the check due, and wait to claim it. */
    async function race() {
      await db.query('BEGIN');
      await db.query('SELECT 1 FROM "Deployment" WHERE id = $1 FOR UPDATE', [id]);
      await client.updateStack(stack.name, { driftInterval: 3600 });
      const looked = here.tick();
      await until(async () => (await waiters()) === 2);
      const before = (await checks()).length;
      await db.query('COMMIT');
      await looked;
      await settled(client, await until(async () => (await checks()).at(-1 - before)));
      await client.updateStack(stack.name, { driftInterval: null });
    }

    await race();
    expect(await checks()).toMatchObject([{ deployment: 'test', author: null, status: 'planned' }]);
    const first = await periodStart();

    await here.jump(5.5 * 3600);
    await race();
    expect(await checks()).toHaveLength(2);
    expect(await periodStart()).toEqual(new Date(first.getTime() + 5 * 3_600_000));
  });
  expect((await client.deployment(deploymentOf(stack))).latestRun).toMatchObject({ mode: 'normal' });
});
