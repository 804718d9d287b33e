import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { skewedClock } from '../support/clock.js';
import { startDev } from '../support/daemon.js';
import { descendantsOf, isAlive } from '../support/process.js';
import { startBalancer } from '../support/balancer.js';
import { gatedStack, oneComponent, oneComponentWithToken, DrivenStack, until } from '../support/runs.js';
import { tools } from '../support/tools.js';
import { inOwnPool, LEASE_SECONDS, logLines, startInstallation, summariesOf, useInstallation } from './installation.js';

const here = useInstallation();
const LONGER_THAN_A_LEASE_MS = LEASE_SECONDS * 1400;

describe.concurrent('an outage', () => {
  it('of Valkey, longer than a lease, loses no queued work and leaves a live apply alone', async ({
    onTestFinished,
  }) => {
    const { cluster, server } = await startInstallation();
    onTestFinished(() => cluster.stop());
    await cluster.startWorker({ args: ['--concurrency', '1'] });
    const live = await gatedStack(server.client, { name: 'live' });
    const waiting = await DrivenStack.create(server.client, { name: 'waiting' }, oneComponent(''));
    const id = await live.startAndHold();
    const queued = await waiting.start();
    await waiting.reach(queued, 'planning');

    await cluster.valkey.kill();
    await sleep(LONGER_THAN_A_LEASE_MS);
    live.release();
    await live.reach(id, 'applied');
    await cluster.valkey.restart();
    await waiting.reach(queued, 'applied');
    expect(live.cloud.labels()).toEqual(['quick', 'slow']);
    expect(logLines(server.output()).filter(({ level }) => level !== 'info').length).toBeLessThan(5);
  });

  it('of every process leaves a plan that was made before it fit to apply', async ({ onTestFinished }) => {
    const { cluster, server } = await startInstallation({ STACKD_LEASE_SECONDS: '30' });
    onTestFinished(() => cluster.stop());
    const worker = await cluster.startWorker();
    const stack = await gatedStack(server.client, { name: 'patient' });
    stack.release();
    const id = await stack.propose();
    await Promise.all([server.kill(), worker.kill()]);
    await Promise.all([cluster.postgres.restart(), cluster.valkey.restart()]);
    await Promise.all([server.restart(), worker.restart()]);
    await stack.client.approve(id, {});
    await stack.reach(id, 'applied');
    expect(await stack.recorded()).toEqual(stack.marked());
  });

  it('of the server or of PostgreSQL, longer than a lease, leaves a live apply alone', async ({ onTestFinished }) => {
    const { cluster, server } = await startInstallation();
    onTestFinished(() => cluster.stop());
    // Its heartbeats reach the server late after each outage, so that the server has the first move.
    let unheardUntil = 0;
    const balancer = await startBalancer([server], (_, forward) =>
      Date.now() < unheardUntil ? { status: 503 } : forward(),
    );
    await cluster.startWorker({ serverUrl: balancer.url });
    const stack = await gatedStack(server.client, { name: 'live' });
    const id = await stack.startAndHold();

    async function rideOut(begin: () => unknown, end: () => unknown) {
      unheardUntil = Infinity;
      await begin();
      await sleep(LONGER_THAN_A_LEASE_MS);
      await end();
      unheardUntil = Date.now() + 500;
      const beats = balancer.statusesOf('POST heartbeat').length;
      const answer = () =>
        balancer
          .statusesOf('POST heartbeat')
          .slice(beats)
          .find((status) => status < 500);
      expect(await until(answer)).toBe(200);
    }
    await rideOut(server.kill, server.restart);
    await rideOut(cluster.postgres.kill, cluster.postgres.restart);
    await rideOut(
      () => cluster.postgres.signal('SIGSTOP'),
      () => cluster.postgres.signal('SIGCONT'),
    );
    stack.release();
    await stack.reach(id, 'applied');
    expect(stack.cloud.labels()).toEqual(['quick', 'slow']);

    const complaints = logLines(server.output()).filter(({ err }) => err);
    expect(complaints.length).toBeGreaterThan(0);
    expect(complaints.filter(({ err }) => err.stack)).toEqual([]);
    expect(new Set(complaints.map(({ msg, err }) => msg + err.message)).size).toBe(complaints.length);
  });

  it('of single calls, before or after the server has acted, repeats no job', async () => {
    const stack = await gatedStack(here.server.client, inOwnPool('erratic'), oneComponentWithToken);
    stack.release();
    const tries = new Map<string, number>();
    const balancer = await startBalancer([here.server], async (call, forward) => {
      const turn = (tries.get(call) ?? 0) % 3;
      tries.set(call, turn + 1);
      if (turn === 2 || call === 'POST heartbeat') return forward();
      if (turn === 1) await forward();
      return { status: 500 };
    });
    await here.cluster.startWorker({ pool: stack.name, serverUrl: balancer.url });
    const { id } = await stack.apply();

    expect(await stack.jobs(id, 'plan')).toMatchObject([{ status: 'succeeded' }]);
    expect(stack.cloud.labels()).toEqual(['quick', 'slow']);
    expect(await stack.recorded()).toEqual(stack.marked());
    expect((await stack.log(id)).match(/quick: Creating/g)).toHaveLength(1);
  });

  it('that outlasts the patience of the worker leaves the state sealed on its disk until it is over', async () => {
    const stack = await gatedStack(here.server.client, inOwnPool('sealed'));
    stack.release();
    let refusing = true;
    const balancer = await startBalancer([here.server], (call, forward) =>
      refusing && ['POST state', 'POST recoveries'].includes(call) ? { status: 500 } : forward(),
    );
    const worker = await here.cluster.startWorker({ pool: stack.name, serverUrl: balancer.url });
    const run = await stack.reach(await stack.start(), 'failed');
    expect(run.diagnostics[0]!.detail).toContain('The worker keeps it, sealed');
    expect(run.atRisk.map(({ id }) => id)).toEqual(stack.cloud.marks.map(({ id }) => id));
    expect(run.hold?.atRisk).toEqual(run.atRisk);
    const outbox = path.join(worker.dataDir, 'recoveries');
    const [sealed] = readdirSync(outbox);
    expect(readFileSync(path.join(outbox, sealed!), 'utf8')).not.toContain('terraform_data');

    await worker.restart();
    refusing = false;
    await until(() => readdirSync(outbox).length === 0);
    expect(await stack.recorded()).toEqual(stack.marked());
    expect((await stack.apply()).changes).toEqual([]);
  });

  it('of stackd dev, by kill -9 during an apply, is mended by starting it again and resuming', async ({
    onTestFinished,
  }) => {
    const dev = await startDev({ engine: tools.terraform, args: ['--lease-seconds', String(LEASE_SECONDS)] });
    onTestFinished(async () => {
      await dev.stop();
    });
    const stack = await gatedStack(dev.client, { name: 'local' });
    const id = await stack.startAndHold();
    await until(() => stack.recorded().catch(() => false));
    const started = descendantsOf(dev.pid);
    await dev.kill();
    await until(() => !started.some(isAlive));

    await dev.restart();
    const run = await stack.reach(id, 'failed');
    expect(summariesOf(run)).toContain('Worker lost');
    expect(run.atRisk).toMatchObject([{ address: 'terraform_data.slow' }]);
    await stack.resume();
    await stack.apply();
    expect(stack.cloud.labels()).toEqual(['quick', 'slow', 'slow']);
    expect(await stack.recorded()).toEqual(stack.marked());
  });
});

it("keeps leases, order and times by the database's clock, whatever a server's own says", async ({
  onTestFinished,
}) => {
  const { cluster, server } = await startInstallation();
  onTestFinished(() => cluster.stop());
  const [fast] = await Promise.all([cluster.startServer({ env: skewedClock(40) }), cluster.startWorker()]);
  const stack = await gatedStack(server.client, { name: 'timely' });
  const id = await stack.startAndHold();
  const queued = [await stack.start({}, fast.client), await stack.start(), await stack.start({}, fast.client)];
  await sleep(LONGER_THAN_A_LEASE_MS);
  stack.release();

  await stack.reach(id, 'applied');
  const runs = await Promise.all(queued.map((each) => stack.reach(each, 'applied')));
  for (const times of [queued, runs.map(({ createdAt }) => createdAt), runs.map(({ finishedAt }) => finishedAt!)])
    expect(times).toEqual(times.toSorted());
  expect(Date.parse(runs.at(-1)!.finishedAt!)).toBeLessThan(Date.now() + 1000);
});
