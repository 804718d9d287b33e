import { expect, it } from 'vitest';
import { collect } from '../support/cli.js';
import { gate } from '../support/cloud.js';
import { useInProcess } from '../support/in-process.js';
import { DrivenStack, oneComponent, oneComponentWithToken, until } from '../support/runs.js';

const here = useInProcess();
const DAY_SECONDS = 86_400;

async function scrape() {
  const { url, token } = here.server;
  return (await (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } })).text()).split('\n');
}

it("gives metrics of a pool's queue, running jobs and workers, and counts waits, job times and tokens", async () => {
  const { client } = here.server;
  const { open, opened } = gate();
  const worker = await here.startWorker({
    pool: 'eu',
    concurrency: 1,
    before: ({ task }) => task.kind === 'apply' && opened,
  });
  const stack = await DrivenStack.create(client, { name: 'watched', pool: 'eu' }, oneComponentWithToken(''));
  const other = await DrivenStack.create(client, { name: 'waiting', pool: 'eu' }, oneComponent(''));
  const id = await stack.start();
  await until(() => worker.claimed.some(({ task }) => task.kind === 'apply'));
  const waiting = await other.start();
  await other.reach(waiting, 'planning');
  expect(await scrape()).toEqual(
    expect.arrayContaining([
      'stackd_jobs_queued{pool="eu"} 1',
      'stackd_jobs_running{pool="eu"} 1',
      'stackd_workers{pool="eu"} 1',
    ]),
  );

  await client.cancel(waiting, {});
  open();
  await stack.reach(id, 'applied');
  expect(await scrape()).toEqual(
    expect.arrayContaining([
      'stackd_jobs_queued{pool="eu"} 0',
      `stackd_job_wait_seconds_count{pool="eu"} ${(await stack.jobs(id)).length}`,
      'stackd_job_duration_seconds_count{pool="eu",kind="apply",status="succeeded"} 1',
      'stackd_tokens_minted_total{operation="plan"} 1',
      'stackd_tokens_minted_total{operation="apply"} 1',
    ]),
  );
});

it('deletes the logs and plans of old runs, and keeps the runs, the states and all that is recent', async () => {
  await here.startWorker();
  const stack = await DrivenStack.create(here.server.client, { name: 'ageing' }, oneComponent(''));
  const { id: old } = await stack.apply();
  const recorded = await stack.recorded();
  await here.jump(2 * DAY_SECONDS);
  const { id: recent } = await stack.plan();
  await here.jump(89 * DAY_SECONDS);
  await here.tick();

  expect(await stack.jobs(old)).toEqual([]);
  await expect(stack.client.plan(old, 1)).rejects.toMatchObject({ code: 'not_found' });
  expect(await collect(stack.client.events(old))).toMatchObject([{ status: 'applied' }]);
  expect((await here.server.cli(['run', 'show', old])).stdout).toContain('applied');
  expect(Object.keys(recorded)).toEqual(['terraform_data.this']);
  expect(await stack.recorded()).toEqual(recorded);
  expect(await stack.log(recent)).toContain('Scripted plan');
});
