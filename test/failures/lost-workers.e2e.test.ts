import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { collect } from '../support/cli.js';
import { gate, startCloud } from '../support/cloud.js';
import { descendantsOf, isAlive } from '../support/process.js';
import { startBalancer } from '../support/balancer.js';
import {
  componentUsing,
  DrivenStack,
  gatedStack,
  importBlock,
  oneComponent,
  oneComponentWithToken,
  until,
} from '../support/runs.js';
import { enginesSampledBy } from '../support/samples.js';
import { engines } from '../support/tools.js';
import { inOwnPool, summariesOf, useInstallation } from './installation.js';

const here = useInstallation();
const AWAY = { status: 503 };

describe.concurrent('a lost worker', () => {
  it.each(enginesSampledBy('terraform'))(
    'that is killed during an apply on $name names what is at risk, and creates nothing twice',
    async (engine) => {
      const stack = await gatedStack(here.server.client, inOwnPool(`killed-${engine.name}`));
      const worker = await here.cluster.startWorker({ pool: stack.name, engine });
      const id = await stack.startAndHold();
      const [quick] = stack.cloud.marks;
      // OpenTofu writes its state only every 20 seconds.
      if (engine.name === 'terraform') await until(() => stack.recorded().catch(() => false));
      const started = descendantsOf(worker.pid);
      expect(started.length).toBeGreaterThan(1);
      const second = await stack.start();
      await worker.kill();
      await until(() => !started.some(isAlive));

      const run = await stack.reach(id, 'failed');
      expect(summariesOf(run)).toEqual(['Worker lost', 'Resources at risk']);
      const slow = { component: 'component.app', address: 'terraform_data.slow', step: 'started' };
      if (engine.name === 'terraform') {
        expect(run.atRisk).toEqual([slow]);
        expect(await stack.recorded()).toMatchObject({ 'terraform_data.quick': quick!.id });
      } else {
        expect(run.atRisk).toEqual([
          { ...slow, address: 'terraform_data.quick', step: 'finished', id: quick!.id },
          slow,
        ]);
        expect((await here.server.cli(['run', 'show', id])).stdout).toMatch(new RegExp(`quick.*id[ =]${quick!.id}`));
      }
      expect(run.hold).toMatchObject({ runId: id, atRisk: run.atRisk, mayBeRunning: ['component.app'] });

      await worker.restart();
      await until(async () => (await stack.hold())?.mayBeRunning.length === 0);
      await stack.plan();
      await expect(stack.start()).rejects.toMatchObject({ code: 'deployment_held' });
      expect(await stack.client.run(second)).toMatchObject({
        status: 'queued',
        reason: expect.stringMatching(/is on hold: no state records .*component.app.terraform_data.slow/),
      });

      // The way out as the CLI prints it, and one more block for the id that only the cloud knows.
      const printed = (await here.server.cli(['run', 'show', id])).stdout.match(/import \{[^}]*\}/g) ?? [];
      expect(printed).toHaveLength(engine.name === 'terraform' ? 0 : 1);
      const imports = [...printed, importBlock('terraform_data.slow', stack.cloud.marks[1]!.id)].join('\n');
      const target = ['--stack', stack.name, '--deployment', 'dev'];
      expect((await here.server.cli(['deployment', 'resume', ...target, '--reason', 'importing'])).status).toBe(0);
      const asking = await stack.reach(second, 'awaiting_approval');
      expect(asking).toMatchObject({ reason: expect.stringContaining('would create what was at risk'), approvals: [] });
      await stack.upload({ ...stack.files, 'app/imports.tf': imports });
      await stack.apply();
      await stack.reach(second, 'stale');

      expect(stack.cloud.labels()).toEqual(['quick', 'slow']);
      expect(await stack.recorded()).toEqual(stack.marked());
      expect(await stack.jobs(id, 'apply')).toMatchObject([{ status: 'failed' }]);
      expect(
        await collect(stack.client.access.audit({ stack: stack.name, action: 'deployment.resumed' })),
      ).toMatchObject([{ actor: expect.stringContaining('admin'), details: { reason: 'importing' } }]);
    },
  );

  it.each(enginesSampledBy('terraform'))(
    'that is frozen on $name keeps other applies back until its late state comes',
    async (engine) => {
      const stack = await gatedStack(here.server.client, inOwnPool(`thawed-${engine.name}`));
      const startWorker = () => here.cluster.startWorker({ pool: stack.name, engine });
      const frozen = await startWorker();
      const id = await stack.startAndHold();
      const second = await stack.start();
      frozen.signal('SIGSTOP');
      await Promise.all([stack.reach(id, 'failed'), startWorker()]);
      await stack.plan();
      expect(await stack.jobs(second)).toEqual([]);

      const engineProcesses = descendantsOf(frozen.pid, path.basename(engine.path));
      stack.release();
      await until(() => !engineProcesses.some(isAlive));
      frozen.signal('SIGCONT');
      expect((await stack.reach(second, 'applied')).changes).toEqual([]);
      expect(stack.cloud.labels()).toEqual(['quick', 'slow']);
      expect(await stack.recorded()).toEqual(stack.marked());
    },
  );

  it('that was only deleting holds the deployment until its successor says that the engine is gone', async () => {
    const deleting = gate();
    const cloud = await startCloud(() => cloud.marks.length === 1 && deleting.opened);
    const module = cloud
      .resource('a')
      .replace('"local-exec" {', '"local-exec" {\n when = destroy\n')
      .replace(/" \}\n/, '"\n}\n');
    const stack = await DrivenStack.create(here.server.client, inOwnPool('deleting'), oneComponent(module));
    const worker = await here.cluster.startWorker({ pool: stack.name });
    await stack.apply();
    const id = await stack.start({ operation: 'destroy' });
    await until(() => cloud.marks.length > 0);
    const second = await stack.start({ operation: 'destroy' });
    await worker.kill();
    expect((await stack.reach(id, 'failed')).hold).toMatchObject({ atRisk: [], mayBeRunning: ['component.app'] });

    await worker.restart();
    await stack.reach(second, 'applied');
    expect(await stack.recorded()).toEqual({});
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
    await stack.resume();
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
    await stack.resume();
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

  it('starts no apply once its lease has run out, and leaves nothing to repair', async () => {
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
    expect((await stack.reach(await stack.start(), 'failed')).atRisk).toEqual([]);
    expect(await stack.hold()).toBeNull();
    ended.open();

    await until(() => balancer.statusesOf('POST result').includes(409));
    expect(stack.cloud.marks).toEqual([]);
  });
});

describe.concurrent('a provider that is killed during a create', () => {
  const files = {
    ...oneComponent('resource "time_sleep" "inflight" { create_duration = "1h" }'),
    'main.tfcomponent.hcl': componentUsing('time') + 'component "other" { source = "./other" }',
    'other/main.tf': 'resource "terraform_data" "later" {}',
  };

  it.for(engines.flatMap((engine) => ['on', 'off'].map((gateway) => ({ engine, gateway }))))(
    'on $engine.name, with the gateway $gateway, puts it at risk, and no other component is applied',
    async ({ engine, gateway }) => {
      const pool = `provider-${engine.name}-${gateway}`;
      const stack = await DrivenStack.create(here.server.client, inOwnPool(pool), files);
      const args = ['--gateway', gateway, '--concurrency', '1'];
      const worker = await here.cluster.startWorker({ pool, engine, args });
      const id = await stack.start();
      for await (const event of stack.client.events(id))
        if (event.type === 'resource' && event.address === 'time_sleep.inflight') break;
      const [provider] = descendantsOf(worker.pid, 'terraform-provider-time_v0.14.0');
      process.kill(provider!, 'SIGKILL');

      const run = await stack.reach(id, 'failed');
      expect(run.atRisk).toEqual([{ component: 'component.app', address: 'time_sleep.inflight', step: 'started' }]);
      expect(run.hold).toMatchObject({ atRisk: run.atRisk, mayBeRunning: [] });
      expect(run.components.map(({ status }) => status)).toEqual(['failed', 'skipped']);
      await worker.stop();
    },
  );
});
