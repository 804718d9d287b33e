import { expect, it } from 'vitest';
import { withClient } from '../../apps/cli/src/daemon/postgres/connection.js';
import { logLines } from './installation.js';
import { gate } from '../support/cloud.js';
import { useInProcess } from '../support/in-process.js';
import { sharedPostgres } from '../support/postgres.js';
import { DrivenStack, oneComponent, until } from '../support/runs.js';

const here = useInProcess({ settings: async () => ({ queueUrl: await sharedPostgres.createMigratedDatabase() }) });

/** Ends the connections to the queue's database, and refuses new ones until the function that it gives is called. */
async function closeQueue() {
  const name = new URL(here.server.settings.queueUrl).pathname.slice(1);
  const query = (sql: string) => withClient(sharedPostgres.url(), (db) => db.query(sql));
  await query(`ALTER DATABASE ${name} ALLOW_CONNECTIONS false`);
  await query(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '${name}'`);
  return () => query(`ALTER DATABASE ${name} ALLOW_CONNECTIONS true`);
}

/** It takes one job at a time, and holds its applies until `release`. */
async function gatedWorker(pool: string) {
  const { open, opened } = gate();
  const worker = await here.startWorker({
    pool,
    concurrency: 1,
    before: ({ task }) => task.kind === 'apply' && opened,
  });
  const applying = () => until(() => worker.claimed.some(({ task }) => task.kind === 'apply'));
  return { applied: worker.applied, applying, release: open };
}

it('loses no queued work in an outage of a minute, leaves a live apply alone, and logs little', async () => {
  const { client } = here.server;
  const worker = await gatedWorker('default');
  const live = await DrivenStack.create(client, { name: 'live' }, oneComponent(''));
  const waiting = await DrivenStack.create(client, { name: 'waiting' }, oneComponent(''));
  const id = await live.start();
  await worker.applying();
  const queued = await waiting.start();
  await waiting.reach(queued, 'planning');

  const reopen = await closeQueue();
  await here.pass(60);
  worker.release();
  await live.reach(id, 'applied');
  await reopen();
  await here.tick();
  await waiting.reach(queued, 'applied');
  expect(worker.applied).toEqual([id, queued]);
  const complaints = logLines(here.server.output()).filter(({ level }) => level !== 'info');
  expect(complaints.length).toBeGreaterThan(0);
  expect(complaints.length).toBeLessThan(5);
});
