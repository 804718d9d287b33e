import { expect, it } from 'vitest';
import { JobQueue, queueName } from '#queue';
import { withClient } from '../../apps/cli/src/daemon/postgres/connection.js';
import { nextJob } from '../../apps/server/src/domains/execution/dispatch/next-job.js';
import { inOwnPool } from '../failures/installation.js';
import { collect } from '../support/cli.js';
import { useInProcess } from '../support/in-process.js';
import { LOCK_WAITERS } from '../support/postgres.js';
import { until } from '../support/runs.js';
import { SCRIPTED_ENGINE, type ScriptedWorker } from '../support/scripted-worker.js';
import { PLAN, stopLoops, wideStack, workerByHand } from './support.js';

const here = useInProcess({ serverCount: 2 });

const set = (stack: string, deployment: string, flags: string[], token?: string) =>
  here.server.cli(['deployment', 'set', '--stack', stack, '--deployment', deployment, ...flags], { token });

it('are set before the first run, shown, audited and taken back', async () => {
  const { client } = here.server;
  const { stdout } = await set('new', 'prod', ['--concurrency', '2', '--pool', 'readers', '--apply-pool', 'writers']);
  const shown = 'pool readers; applies on pool writers; at most 2 jobs at a time';
  expect(stdout).toContain(`Deployment prod of new: ${shown}.\nIt has had no run yet`);
  expect((await here.server.cli(['deployment', 'list', '--stack', 'new'])).stdout).toContain(shown);
  expect(await collect(client.queues())).toContainEqual({ pool: 'writers', queued: 0, running: 0, workers: 0 });

  await set('new', 'prod', ['--concurrency', 'off', '--pool', '']);
  const left = { concurrency: null, pool: null, applyPool: 'writers' };
  expect(await client.deployment({ stack: 'new', deployment: 'prod' })).toMatchObject(left);
  const entries = await collect(client.access.audit({ stack: 'new', action: 'deployment.changed' }));
  expect(entries.map(({ details }) => details)).toEqual([
    { deployment: 'prod', concurrency: null, pool: null },
    { deployment: 'prod', concurrency: 2, pool: 'readers', applyPool: 'writers' },
  ]);
});

it("refuse bad values, and a pool from an admin who may not choose the stack's", async () => {
  const { client } = here.server;
  await client.createStack({ name: 'guarded' });
  const { token } = await client.access.createToken({ name: 'local', role: 'admin', stacks: ['guarded'] });
  const refusals = [
    [await set('guarded', 'dev', []), 'There is nothing to set'],
    [await set('guarded', 'dev', ['--pool', 'a/b']), 'pool: must be 1 to 90 letters'],
    [await set('guarded', 'no good', ['--concurrency', '1']), 'deployment: must be 1 to 90 letters'],
    [await set('guarded', 'dev', ['--apply-pool', 'theirs'], token), 'takes the admin role on all stacks'],
  ] as const;
  for (const [{ stderr }, cause] of refusals) expect(stderr).toContain(cause);
  expect(await collect(client.deployments('guarded'))).toEqual([]);
  expect((await set('guarded', 'dev', ['--concurrency', '1'], token)).stdout).toContain('at most 1 job at a time');
});

it("send a deployment's jobs to its own pools, in place of the stack's", async () => {
  const { client } = here.server;
  const stack = await wideStack(client, { name: 'split', pool: 'plans', applyPool: 'applies' }, 1, [
    'dev',
    'stage',
    'prod',
  ]);
  await set('split', 'stage', ['--pool', 'own']);
  await set('split', 'prod', ['--apply-pool', 'own']);
  const workers: Record<string, ScriptedWorker> = {};
  for (const pool of ['plans', 'applies', 'own']) workers[pool] = await here.startWorker({ pool });
  await stack.start();

  const found: Record<string, string[]> = {};
  for (const { id, deployment } of await collect(client.runs('split'))) {
    await stack.reach(id, 'applied');
    const poolOf = (job: { id: string }) =>
      Object.keys(workers).find((pool) => workers[pool]!.claimed.some((each) => each.id === job.id))!;
    found[deployment] = (await stack.jobs(id)).map(poolOf);
  }
  expect(found).toEqual({ dev: ['plans', 'applies'], stage: ['own', 'own'], prod: ['plans', 'own'] });
});

it('take waiting jobs from the old pool to the new', async () => {
  const stack = await wideStack(here.server.client, inOwnPool('before'), 1);
  const [before, after] = [workerByHand(here.server, 'before'), workerByHand(here.server, 'after')];
  await before.register();
  const { id } = await stack.reach(await stack.start(PLAN), 'planning');
  await set('before', 'dev', ['--pool', 'after']);
  expect(await until(async () => (await stack.client.run(id)).reason)).toContain('pool "after"');
  expect((await before.ask({ waitMs: 300 })).status).toBe(204);
  expect((await after.claim()).runId).toBe(id);
});

it('keep to the limit over two runs and two servers, and fill a freed place at once', async () => {
  const pool = 'limited';
  const stack = await wideStack(here.server.client, inOwnPool(pool), 4, ['dev', 'free']);
  const { ask, claim, register, fail } = workerByHand(here.server, pool);
  await Promise.all([register(), set(pool, 'dev', ['--concurrency', '2'])]);
  // The reconciler would offer a freed place too, but only after seconds.
  await stopLoops(here.servers);
  const runs = [];
  while (runs.length < 2)
    runs.push((await stack.reach(await stack.start({ ...PLAN, deployments: ['dev'] }), 'planning')).id);
  const granted = [await claim()];

  // Both servers find the last place free, and each another job for it, before either takes it.
  const queue = queueName({ pool, engine: SCRIPTED_ENGINE, operation: 'plan' });
  const { id } = (await nextJob(here.server.db, [queue]))!;
  const rivals = await withClient(here.server.settings.databaseUrl, async (db) => {
    await db.query(`BEGIN; SELECT FROM "Job" WHERE id = '${id}' FOR UPDATE`);
    const waiters = () => here.server.db.$queryRawUnsafe<unknown[]>(LOCK_WAITERS).then(({ length }) => length);
    const first = ask({}, here.servers[0]);
    await until(async () => (await waiters()) === 1);
    await here.server.db.job.updateMany({ where: { queue, id: { not: id } }, data: { priority: 0 } });
    const second = ask({}, here.servers[1]);
    await until(async () => (await waiters()) === 2);
    await db.query('COMMIT');
    return [first, second];
  });
  granted.push(await Promise.race(rivals));
  await here.server.callAsWorker(here.server.workerToken, `DELETE workers/${pool}/claims`);
  expect((await Promise.all(rivals)).map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 204]);

  await register();
  const other = await stack.start({ ...PLAN, deployments: ['free'] });
  for (let left = 4; left > 0; left--) expect((await claim()).runId).toBe(other);
  // Uses up the messages of the jobs that are held back.
  do expect((await ask({ waitMs: 200 })).status).toBe(204);
  while ((await here.server.app.get(JobQueue).size(queue)) > 0);
  await fail(granted[0]);
  expect(runs).toContain((await claim({}, here.servers[1])).runId);
});
