import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, it, onTestFinished, vi } from 'vitest';
import { JobQueue, queueName } from '#queue';
import { JobOffers } from '../../apps/server/src/domains/execution/store/job-offers.js';
import { inOwnPool } from '../failures/installation.js';
import { gate } from '../support/cloud.js';
import { type InProcessServer, useInProcess } from '../support/in-process.js';
import { until } from '../support/runs.js';
import { claimOf, SCRIPTED_ENGINE } from '../support/scripted-worker.js';
import { PLAN, stopLoops, wideStack, workerByHand } from './support.js';

const here = useInProcess({ serverCount: 2 });
// The reconciler would make up for a lost message, and so hide it.
beforeAll(() => stopLoops(here.servers));

/** A stack of independent components in a pool of its own, whose only worker the test plays by hand. */
async function byHand(pool: string, components = 1) {
  const stack = await wideStack(here.server.client, inOwnPool(pool), components);
  const worker = workerByHand(here.server, pool);
  return {
    ...worker,
    stack,
    queue: queueName({ pool, engine: SCRIPTED_ENGINE, operation: 'plan' }),
    /** Gives the run's id once its plans are queued. */
    startRun: async () => {
      await worker.register();
      return (await stack.reach(await stack.start(), 'planning')).id;
    },
    statuses: async (run: string) => (await stack.jobs(run)).map(({ status }) => status).sort(),
  };
}

/** Resolves once the server takes from that queue, which it does only for a claim that waits. */
async function whenWaiting<Answer>({ app }: InProcessServer, queue: string, claim: () => Promise<Answer>) {
  using take = vi.spyOn(app.get(JobQueue), 'take');
  const answer = claim();
  await until(() => take.mock.calls.some(([name]) => name === queue));
  return { answer };
}

it('holds a claim open until another server makes a job', async () => {
  const { ask, claim, startRun, queue } = await byHand('waits');
  const other = here.servers[1]!;
  expect((await ask({ waitMs: 0 })).status).toBe(204);
  const { answer } = await whenWaiting(other, queue, () => claim({}, other));
  const runId = await startRun();
  expect(await answer).toMatchObject({ status: 200, runId });
});

it('gives one job for one credential, however often and wherever the claim is repeated', async () => {
  const { claim, startRun, statuses, queue } = await byHand('repeats', 3);
  const { credential } = claimOf();
  const waiting = [];
  for (const server of here.servers)
    waiting.push(await whenWaiting(server, queue, () => claim({ credential }, server)));
  const run = await startRun();
  const answers = [
    ...(await Promise.all(waiting.map(({ answer }) => answer))),
    await claim({ credential, repeated: true }),
  ];

  expect(answers.map(({ status }) => status)).toEqual([200, 200, 200]);
  expect(new Set(answers.map(({ jobId }) => jobId)).size).toBe(1);
  expect(await statuses(run)).toEqual(['queued', 'queued', 'running']);
  // No message was lost to the repeats.
  expect(await here.server.app.get(JobQueue).size(queue)).toBeGreaterThanOrEqual(2);
});

it('ends a claim that is withdrawn through another server, but only with its own token', async () => {
  const { ask, route, queue } = await byHand('withdrawn');
  const { token } = await here.server.client.access.createWorkerToken({
    name: 'other',
    pool: 'withdrawn',
    operations: ['plan'],
  });
  const { answer } = await whenWaiting(here.server, queue, ask);
  const within = (ms: number) => Promise.race([answer, sleep(ms, 'still waiting', { ref: false })]);
  await here.servers[1]!.callAsWorker(token, `DELETE ${route}`);
  expect(await within(200)).toBe('still waiting');
  await here.servers[1]!.callAsWorker(here.server.workerToken, `DELETE ${route}`);
  expect(await within(5000)).toMatchObject({ status: 204 });
});

it('gives no job to a worker that has hung up, or whose token was revoked while it waited', async () => {
  const { claim, startRun, statuses, route, queue } = await byHand('gone');
  const { client, url, workerToken } = here.server;
  const hangUp = new AbortController();
  const headers = { authorization: `Bearer ${workerToken}`, 'content-type': 'application/json' };
  const request = { method: 'POST', headers, body: JSON.stringify(claimOf({ pool: 'gone' })), signal: hangUp.signal };
  await whenWaiting(here.server, queue, () => fetch(`${url}/worker/v1/${route}`, request).catch(() => {}));
  hangUp.abort();
  const other = here.servers[1]!;
  const { token } = await client.access.createWorkerToken({ name: 'revoked', pool: 'gone', operations: ['plan'] });
  const { answer } = await whenWaiting(other, queue, () => claim({}, other, token));
  await client.access.revokeWorkerToken('revoked');

  const run = await startRun();
  expect((await answer).code).toBe('unauthenticated');
  expect(await statuses(run)).toEqual(['queued']);
  expect((await claim()).runId).toBe(run);
});

it('offers a job again whose message is gone, and adds nothing to a queue that is whole', async () => {
  const { claim, startRun, queue: name } = await byHand('refilled', 3);
  const queue = JobQueue.connect(here.server.settings.queueUrl);
  onTestFinished(() => queue.close());
  await startRun();
  await until(async () => (await queue.size(name)) === 3);
  await (await queue.take(name))!.remove();
  for (const server of here.servers) await server.app.get(JobOffers).refill();
  expect(await queue.size(name)).toBe(3);
  for (let left = 3; left > 0; left--) expect((await claim()).status).toBe(200);
});

it('fills 24 slots of one worker, and gives no job twice through two servers', async () => {
  const { stack } = await byHand('wide', 26);
  const { open, opened } = gate();
  const first = await here.startWorker({ pool: 'wide', concurrency: 24, before: () => opened });
  const id = await stack.start(PLAN);
  await until(() => first.claimed.length === 24);
  const second = await here.startWorker({ pool: 'wide' }, here.servers[1]);
  open();
  await stack.reach(id, 'planned');
  const claimed = [...first.claimed, ...second.claimed].map((job) => job.id);
  expect(claimed.sort()).toEqual((await stack.jobs(id)).map((job) => job.id).sort());
});

it('answers the waiting claims when it shuts down', async () => {
  const { ask, queue } = await byHand('closing');
  const closing = here.servers.pop()!;
  const { answer } = await whenWaiting(closing, queue, () => ask({}, closing));
  const closed = closing.close();
  expect(await Promise.race([answer, sleep(5000, 'still waiting', { ref: false })])).toMatchObject({ status: 204 });
  await closed;
});
