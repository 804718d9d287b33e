import { expect, it, vi } from 'vitest';
import { RunTransactions } from '../../apps/server/src/domains/execution/machine/run-transactions.js';
import { RunWaker } from '../../apps/server/src/domains/execution/machine/run-waker.js';
import { collect } from '../support/cli.js';
import { gate } from '../support/cloud.js';
import { useInProcess } from '../support/in-process.js';
import { component, DrivenStack, oneComponent, until } from '../support/runs.js';
import { PLAN, wideStack, workerByHand } from './support.js';

const here = useInProcess();

/** A pool whose only worker the test plays by hand. */
function poolByHand(pool: string) {
  const { client, db } = here.server;
  const worker = workerByHand(here.server, pool);

  async function claim() {
    const granted = await worker.claim();
    const include = { run: { include: { stack: true, deployment: true } } };
    const { run, component: address } = await db.job.findUniqueOrThrow({ where: { id: granted.jobId }, include });
    const name = `${run.stack.name.slice(pool.length + 1)}/${run.deployment.name}`;
    return { name, address, end: () => worker.fail(granted) };
  }

  return {
    claim,
    register: worker.register,
    stack: (name: string, components: number, deployments?: string[]) =>
      wideStack(client, { name: `${pool}-${name}`, pool }, components, deployments),
    /** Resolves once every run has its jobs. */
    async plan(stack: DrivenStack) {
      await worker.register();
      const { runs } = await client.startRuns(stack.name, { ...PLAN, configurationId: stack.configurationId });
      for (const { id } of runs) await stack.reach(id, 'planning');
      return runs[0]!.id;
    },
    /** Claims so many jobs, and gives "stack/deployment" of each. */
    async order(count: number, { ending = false } = {}) {
      const names: string[] = [];
      while (names.length < count) {
        const job = await claim();
        names.push(job.name);
        if (ending) await job.end();
      }
      return names.join(' ');
    },
  };
}

it('shares workers between stacks first, and then between their runs', async () => {
  const pool = poolByHand('shares');
  await pool.plan(await pool.stack('large', 3, ['a', 'b', 'c']));
  expect(await pool.order(2)).toBe('large/a large/b');
  await pool.plan(await pool.stack('small', 4));
  expect(await pool.order(7)).toBe('small/dev small/dev large/c small/dev large/a small/dev large/b');
});

it('lets stacks and runs take turns on a worker with one slot', async () => {
  const pool = poolByHand('turns');
  await pool.plan(await pool.stack('large', 3, ['a', 'b']));
  await pool.plan(await pool.stack('small', 3));
  expect(await pool.order(6, { ending: true })).toBe('small/dev large/a small/dev large/b small/dev large/a');
});

it('starts the longest chain of a run first', async () => {
  const pool = poolByHand('chains');
  const stack = await pool.stack('only', 1);
  const blocks = component('alone') + component('top') + component('below', 'depends_on = [component.top]');
  await stack.upload({ ...oneComponent(''), 'main.tfcomponent.hcl': blocks });
  await pool.plan(stack);
  expect((await pool.claim()).address).toBe('component.top');
});

it("leaves drift checks until no person's job waits, plan or apply", async () => {
  const { client, db } = here.server;
  const pool = poolByHand('drift');
  const [checked, used] = [await pool.stack('checked', 1), await pool.stack('used', 2)];
  const worker = await here.startWorker({ pool: 'drift' });
  await checked.apply();
  const proposed = await used.propose();
  await worker.stop();
  await pool.register();

  await checked.reach((await client.checkDrift(checked.name)).runs[0]!.id, 'planning');
  await client.approve(proposed, {});
  await until(() => db.job.count({ where: { runId: proposed, kind: 'apply' } }));
  await pool.plan(await pool.stack('planned', 1));
  expect(await pool.order(4)).toBe('planned/dev used/dev used/dev checked/dev');
});

it("makes a small stack's passes while those of a large one are stuck", async () => {
  const { app, client } = here.server;
  await here.startWorker({ pool: 'passes' });
  const large = await wideStack(client, { name: 'stuck', pool: 'unserved' }, 1, ['a', 'b', 'c', 'd', 'e', 'f']);
  const small = await DrivenStack.create(client, { name: 'quick', pool: 'passes' }, oneComponent(''));
  await large.start(PLAN);
  const stuck = (await collect(client.runs(large.name))).map(({ id }) => id);
  const transactions = app.get(RunTransactions);
  const withRun = transactions.withRun.bind(transactions);
  const { open, opened } = gate();
  using _held = vi.spyOn(transactions, 'withRun').mockImplementation(async (id, work) => {
    if (stuck.includes(id)) await opened;
    return withRun(id, work);
  });
  await here.tick();
  await small.apply().finally(open);
  expect((await client.run(stuck[0]!)).status).toBe('queued');
});

it('makes no pass over a run that only waits its turn, until its workers are gone', async () => {
  const { app, client, workerToken } = here.server;
  const pool = poolByHand('sweeps');
  const id = await pool.plan(await pool.stack('only', 1));
  await pool.register();
  using wake = vi.spyOn(app.get(RunWaker), 'wake');
  await here.tick();
  expect(wake).not.toHaveBeenCalledWith(id);

  await here.server.callAsWorker(workerToken, 'DELETE workers/sweeps');
  await here.tick();
  expect(await until(async () => (await client.run(id)).reason)).toContain('Waiting for a worker in pool "sweeps"');
});
