import { beforeAll, describe, expect, it } from 'vitest';
import { withClient } from '../../apps/cli/src/daemon/postgres/connection.js';
import { logLines, useInstallation } from '../failures/installation.js';
import { collect } from '../support/cli.js';
import type { ClusterWorker } from '../support/cluster.js';
import { gatedStack, oneComponentWithToken, until } from '../support/runs.js';

const here = useInstallation({ STACKD_LEASE_SECONDS: '30' });
let stack: Awaited<ReturnType<typeof gatedStack>>;
let worker: ClusterWorker;
let applied: string;
let whileBusy: string[];

async function scrape() {
  const { url, token } = here.server;
  return (await (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } })).text()).split('\n');
}

beforeAll(async () => {
  worker = await here.cluster.startWorker({ pool: 'eu', args: ['--concurrency', '1'] });
  stack = await gatedStack(here.server.client, { name: 'watched', pool: 'eu' }, oneComponentWithToken);
  const other = await gatedStack(here.server.client, { name: 'waiting', pool: 'eu' });
  applied = await stack.startAndHold();
  const waiting = await other.start();
  await other.reach(waiting, 'planning');
  whileBusy = await scrape();
  await other.client.cancel(waiting, {});
  stack.release();
  await stack.reach(applied, 'applied');
});

describe('metrics', () => {
  it('show the depth of the queue, the running jobs and the workers of a pool', () => {
    expect(whileBusy).toEqual(
      expect.arrayContaining([
        'stackd_jobs_queued{pool="eu"} 1',
        'stackd_jobs_running{pool="eu"} 1',
        'stackd_workers{pool="eu"} 1',
      ]),
    );
  });

  it('count waits, job times and tokens', async () => {
    expect(await scrape()).toEqual(
      expect.arrayContaining([
        'stackd_jobs_queued{pool="eu"} 0',
        `stackd_job_wait_seconds_count{pool="eu"} ${(await stack.jobs(applied)).length}`,
        'stackd_job_duration_seconds_count{pool="eu",kind="apply",status="succeeded"} 1',
        'stackd_tokens_minted_total{operation="plan"} 1',
        'stackd_tokens_minted_total{operation="apply"} 1',
      ]),
    );
  });
});

it('logs lines of JSON with the ids of runs and jobs', async () => {
  const [job] = await stack.jobs(applied, 'apply');
  const ids = { runId: applied, jobId: job!.id };
  expect(logLines(worker.output())).toContainEqual(expect.objectContaining({ ...ids, msg: 'Job started' }));
  expect(logLines(here.server.output())).toContainEqual(expect.objectContaining({ ...ids, status: 'succeeded' }));
  expect(logLines(here.server.output())).toContainEqual(expect.objectContaining({ runId: applied, status: 'applied' }));
});

it('deletes the logs and plans of old runs, and keeps the runs, the states and all that is recent', async () => {
  const { id: recent } = await stack.plan();
  await withClient(here.cluster.databaseUrl, async (db) => {
    const backdate = 'UPDATE "Run" SET "finishedAt" = now() - make_interval(days => $2) WHERE id = $1';
    await db.query(backdate, [applied, 91]);
    await db.query(backdate, [recent, 89]);
  });
  await here.server.restart();

  await until(async () => (await stack.jobs(applied)).length === 0);
  await expect(stack.client.plan(applied, 1)).rejects.toMatchObject({ code: 'not_found' });
  expect(await collect(stack.client.events(applied))).toMatchObject([{ status: 'applied' }]);
  expect((await here.server.cli(['run', 'show', applied])).stdout).toContain('applied');
  expect(await stack.recorded()).toEqual(stack.marked());
  expect(await stack.log(recent)).toContain('Refreshing state');
});
