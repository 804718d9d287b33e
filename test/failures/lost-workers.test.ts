import { describe, expect, it } from 'vitest';
import { collect } from '../support/cli.js';
import { gate } from '../support/cloud.js';
import { descendantsOf, isAlive } from '../support/process.js';
import { startBalancer } from '../support/balancer.js';
import { gatedStack, oneComponent, oneComponentWithToken, DrivenStack, until } from '../support/runs.js';
import { engines } from '../support/tools.js';
import { inOwnPool, summariesOf, useInstallation } from './installation.js';

const here = useInstallation();
const AWAY = { status: 503 };

describe.concurrent('a lost worker', () => {
  it.each(engines)('that is killed during an apply on $name forgets nothing, and locks nothing', async (engine) => {
    const stack = await gatedStack(here.server.client, inOwnPool(`killed-${engine.name}`));
    const worker = await here.cluster.startWorker({ pool: stack.name, engine });
    const id = await stack.startAndHold();
    const [quick] = stack.cloud.marks;
    // OpenTofu writes its state only every 20 seconds.
    if (engine.name === 'terraform') await until(() => stack.recorded().catch(() => false));
    const started = descendantsOf(worker.pid);
    expect(started.length).toBeGreaterThan(1);
    await worker.kill();
    await until(() => !started.some(isAlive));

    const run = await stack.reach(id, 'failed');
    expect(summariesOf(run)).toEqual(['Worker lost', 'Resources at risk']);
    const slow = { component: 'component.app', address: 'terraform_data.slow', step: 'started' };
    if (engine.name === 'terraform') {
      expect(run.atRisk).toEqual([slow]);
      expect(await stack.recorded()).toMatchObject({ 'terraform_data.quick': quick!.id });
    } else {
      expect(run.atRisk).toEqual([{ ...slow, address: 'terraform_data.quick', step: 'finished', id: quick!.id }, slow]);
      expect((await here.server.cli(['run', 'show', id])).stdout).toContain(`quick (finished, id ${quick!.id})`);
    }
    expect(stack.cloud.labels()).toEqual(['quick', 'slow']);

    await worker.restart();
    await stack.apply();
    expect(await stack.recorded()).toEqual(stack.marked());
    expect(await stack.jobs(id, 'apply')).toMatchObject([{ status: 'failed' }]);
  });

  it('that is frozen past its lease cannot overwrite newer state, and what it delivers can be restored', async () => {
    const stack = await gatedStack(here.server.client, inOwnPool('frozen'));
    const startWorker = () => here.cluster.startWorker({ pool: stack.name });
    const frozen = await startWorker();
    const id = await stack.startAndHold();
    await until(() => stack.recorded().catch(() => false));
    const late = stack.marked();
    frozen.signal('SIGSTOP');
    const engineProcesses = descendantsOf(frozen.pid, 'terraform');
    stack.release();
    await Promise.all([stack.reach(id, 'failed'), startWorker()]);
    await until(() => !engineProcesses.some(isAlive));
    await stack.apply();

    frozen.signal('SIGCONT');
    const versions = () => collect(stack.client.stateVersions(stack.dev));
    const version = await until(async () => (await versions()).find(({ recoverable }) => recoverable));
    expect(await stack.recorded()).toEqual(stack.marked());
    expect(stack.marked()).not.toEqual(late);
    expect((await stack.client.run(id)).status).toBe('failed');

    const target = ['--stack', stack.name, '--deployment', 'dev'];
    expect((await here.server.cli(['state', 'versions', ...target])).stdout).toMatch(
      RegExp(`${version.id}.*recoverable`),
    );
    expect((await here.server.cli(['state', 'restore', version.id, ...target])).status).toBe(0);
    expect(await stack.recorded()).toEqual(late);
    expect((await stack.plan()).changes).toEqual([]);
  });

  it('has its last checkpoint delivered again without making a newer plan stale', async () => {
    const stack = await gatedStack(here.server.client, inOwnPool('salvaged'));
    const startWorker = () => here.cluster.startWorker({ pool: stack.name });
    const killed = await startWorker();
    const id = await stack.startAndHold();
    await until(() => stack.recorded().catch(() => false));
    await killed.kill();
    await Promise.all([stack.reach(id, 'failed'), startWorker()]);
    const next = await stack.propose();

    await killed.restart();
    await until(() => killed.output().includes('Delivered a sealed state'));
    await killed.stop();
    await stack.client.approve(next, {});
    await stack.reach(next, 'applied');
  });

  it('gets no token past its lease', async () => {
    const stack = await gatedStack(here.server.client, inOwnPool('tokenless'), oneComponentWithToken);
    const ended = gate();
    let [applying, silent] = [false, false];
    const balancer = await startBalancer([here.server], async (call, forward) => {
      applying ||= call === 'GET plan';
      if (applying && call === 'POST ephemeral') {
        silent = true;
        await ended.opened;
      }
      return silent && call === 'POST heartbeat' ? AWAY : forward();
    });
    await here.cluster.startWorker({ pool: stack.name, serverUrl: balancer.url });
    const id = await stack.start();
    await stack.reach(id, 'failed');
    ended.open();

    await until(() => balancer.statusesOf('POST result').includes(409));
    expect(balancer.statusesOf('POST ephemeral').at(-1)).toBe(409);
    expect(await stack.jobs(id, 'apply')).toMatchObject([{ identities: [] }]);
    expect(stack.cloud.marks).toEqual([]);
  });

  it('starts no apply once its lease has run out', async () => {
    const stack = await gatedStack(here.server.client, inOwnPool('cut-off'));
    stack.release();
    const ended = gate();
    let cutOff = false;
    const balancer = await startBalancer([here.server], async (call, forward) => {
      if (cutOff && call === 'POST heartbeat') return AWAY;
      const answer = await forward();
      if (call !== 'GET plan') return answer;
      cutOff = true;
      return ended.opened.then(() => answer);
    });
    await here.cluster.startWorker({ pool: stack.name, serverUrl: balancer.url });
    await stack.reach(await stack.start(), 'failed');
    ended.open();

    await until(() => balancer.statusesOf('POST result').includes(409));
    expect(stack.cloud.marks).toEqual([]);
  });

  it('has its plan made again, and cannot replace the new plan with its own', async () => {
    const files = oneComponent('resource "terraform_data" "a" {}');
    const stack = await DrivenStack.create(here.server.client, inOwnPool('replanned'), files);
    const [stalled, replaced] = [gate(), gate()];
    let cutOff = false;
    const balancer = await startBalancer([here.server], async (call, forward) => {
      if (call === 'PUT plan') {
        cutOff = true;
        stalled.open();
        await replaced.opened;
      }
      return cutOff && call === 'POST heartbeat' ? AWAY : forward();
    });
    const options = { pool: stack.name, args: ['--concurrency', '1'] };
    const first = await here.cluster.startWorker({ ...options, serverUrl: balancer.url });
    const proposed = stack.propose();
    await stalled.opened;
    await here.cluster.startWorker(options);
    const id = await proposed;

    replaced.open();
    await first.stop();
    expect(balancer.statusesOf('PUT plan')).toEqual([401]);
    await stack.client.approve(id, {});
    await stack.reach(id, 'applied');
  });

  it('fails a plan at the third attempt', async () => {
    const stack = await DrivenStack.create(here.server.client, inOwnPool('hopeless'), oneComponent(''));
    const balancer = await startBalancer([here.server], (call, forward) =>
      ['PUT workers', 'POST claim'].includes(call) ? forward() : AWAY,
    );
    await here.cluster.startWorker({ pool: stack.name, serverUrl: balancer.url, args: ['--concurrency', '4'] });
    const run = await stack.reach(await stack.start(), 'failed');
    expect(run.diagnostics).toMatchObject([{ summary: 'Worker lost', detail: expect.stringContaining('3 times') }]);
    expect(balancer.statusesOf('POST claim').filter((status) => status === 200)).toHaveLength(3);
  });
});
