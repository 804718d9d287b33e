import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { identifyEngine } from '#engine';
import { tools } from '../../../test/support/tools.js';
import { type Bench, gates, type JobOptions, startBench } from './support/bench.js';
import { Component, resultOf, until } from './support/component.js';
import { fakeEngine } from './support/fake-engine.js';
import type { StandInJob } from './support/stand-in.js';

const engine = await identifyEngine(tools.terraform);
const engines = [fakeEngine()];

let bench: Bench;
let worker: Awaited<ReturnType<Bench['startWorker']>>;
beforeAll(async () => {
  bench = await startBench();
  worker = await bench.startWorker({ pool: 'default', engines, concurrency: 8 });
});
afterAll(() => bench.stop());

/** Starts an apply that runs `script`, and waits until it has printed "ready". `$GATE` appears when `open` is called. */
async function applying(script: string, options: JobOptions = {}) {
  const gate = join(gates, randomUUID());
  const files = { 'app/apply.sh': `GATE=${gate}\n${script}` };
  const app = new Component(
    bench,
    engine,
    { module: 'resource "terraform_data" "a" {}', files },
    { pool: options.pool },
  );
  await app.plan();
  const job = await app.startApply({}, { leaseSeconds: 0.6, ...options });
  await until(() => job.log.includes('ready') || job.result);
  const serials = () => app.stored.uploads.map(({ state }) => JSON.parse(state).serial);
  return { app, job, serials, open: () => writeFileSync(gate, '') };
}

const beats = (job: StandInJob) => job.calls.filter((call) => call === 'POST heartbeat').length;
async function afterSomeBeats(job: StandInJob) {
  const before = beats(job);
  await until(() => beats(job) > before + 2);
}

const reasonOf = async (job: StandInJob) => (await resultOf(job, 'failed')).diagnostics.at(-1)!.detail;
const GRACEFUL = `trap 'state 2 > $STATE; exit 1' INT; echo ready; await $GATE`;
const DEAF = `trap 'echo interrupted' INT; state 1 > $STATE; echo ready; await $GATE`;

describe.concurrent('stopping an apply', () => {
  it('interrupts once however often the server asks, and stores the state before the result', async () => {
    const { job, serials, open } = await applying(`${DEAF}; state 2 > $STATE; exit 1`);
    job.stop = 'interrupt';
    await afterSomeBeats(job);
    open();
    expect(await reasonOf(job)).toBe('The job was cancelled.');
    expect(job.log.match(/interrupted/g)).toHaveLength(1);
    expect(serials().at(-1)).toBe(2);
    expect(job.calls.lastIndexOf('POST state')).toBeLessThan(job.calls.indexOf('POST result'));
  });

  it('kills an engine that outlasts the grace period', async () => {
    const { pool } = await bench.startWorker({ engines, interruptGraceSeconds: 0.2 });
    const { job, serials } = await applying(DEAF, { pool });
    job.stop = 'interrupt';
    expect((await resultOf(job, 'failed')).diagnostics[0]!.summary).toBe('The engine was ended by SIGKILL');
    expect(serials()).toEqual([1]);
  });

  it('kills at once when forced', async () => {
    const { job } = await applying(DEAF);
    job.stop = 'kill';
    expect(await reasonOf(job)).toBe('The job was cancelled.');
    expect(job.log).not.toContain('interrupted');
  });

  it('interrupts at the time limit', async () => {
    const { job } = await applying(GRACEFUL, { timeLimitSeconds: 1 });
    expect(await reasonOf(job)).toContain('time limit');
  });

  it('interrupts when the lease is lost, and still delivers the state', async () => {
    const { job, serials } = await applying(GRACEFUL);
    job.refuse = (call) => (call === 'POST heartbeat' ? 'lease_lost' : undefined);
    expect(await reasonOf(job)).toContain('lost its lease');
    expect(serials()).toEqual([2]);
  });
});

describe.concurrent('closing', () => {
  it('signs off only after a slow renewal of its registration', async ({ onTestFinished }) => {
    const stored: string[] = [];
    let registrations = 0;
    const server = createServer(({ method, url }, response) => {
      if (url!.endsWith('/claims')) return void response.writeHead(503).end();
      const delay = method === 'PUT' && ++registrations === 2 ? 800 : 0;
      setTimeout(() => stored.push(method!) && response.end(), delay);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const serverUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const leaving = await bench.startWorker({ serverUrl, engines });
    await until(() => registrations === 2);
    await leaving.close();
    expect(stored).toEqual(['PUT', 'PUT', 'DELETE']);
  });

  it('lets a running job finish, takes no other, and signs off', async () => {
    const { pool, close } = await bench.startWorker({ engines, drainSeconds: 100 });
    const { app, job, open } = await applying(GRACEFUL, { pool });
    const closing = close();
    await afterSomeBeats(job);
    const late = await app.startPlan();
    await afterSomeBeats(job);
    open();
    await closing;
    expect([job.result?.outcome, late.calls]).toEqual(['applied', []]);
    expect([...bench.server.workers.values()].map((each) => each.pool)).not.toContain(pool);
  });

  it('interrupts an apply after the drain time and stores its state, and leaves a plan to be retried', async () => {
    const { pool, close } = await bench.startWorker({ engines });
    const { job, serials } = await applying(GRACEFUL, { pool });
    const plan = await new Component(
      bench,
      engine,
      {
        module: '',
        files: { 'app/plan.sh': `echo '{"@level":"info","@message":"ready","type":"version"}'; await never` },
      },
      { pool },
    ).startPlan();
    await until(() => plan.log.includes('ready'));
    await close();
    expect(await reasonOf(job)).toContain('The worker was shut down');
    expect([serials(), plan.result]).toEqual([[2], undefined]);
  });
});

describe.concurrent('state checkpoints', () => {
  it('uploads only complete states of the right lineage with no lower serial', async () => {
    const bad = [': ', 'state 9 | head -c 30', 'state 9 theirs', 'state 3'].map(
      (text) => `${text} > $STATE; sleep 0.15`,
    );
    const { job, serials, open } = await applying(
      `state 5 > $STATE; echo ready; await $GATE; ${bad.join(';')}; exit 1`,
    );
    await until(() => serials().length > 0);
    open();
    await resultOf(job, 'failed');
    expect(serials()).toEqual([5]);
  });

  it('takes the state that the engine could not save', async () => {
    const { job, serials } = await applying(`state 4 > $STATE; state 0 none > errored.tfstate; exit 1`);
    await resultOf(job, 'failed');
    expect(serials().at(-1)).toBe(5);
    expect(job.stored.uploads.at(-1)!.state).toContain('"ours"');
  });

  it('repeats each call that the server answers with 500', async () => {
    const seen = new Set<string>();
    const refuse = (call: string) => (seen.has(call) ? undefined : (seen.add(call), 'internal' as const));
    const { job, serials } = await applying('state 1 > $STATE; echo ready', { refuse, leaseSeconds: 10 });
    await resultOf(job, 'applied');
    expect([serials(), job.log]).toEqual([[1], 'ready\n']);
  });

  it('keeps a state that cannot be uploaded sealed, and delivers it when the server is back', async () => {
    const { pool, dataDir } = await bench.startWorker({ engines });
    const refuse = (call: string) => (/POST (state|recoveries)/.test(call) ? 'unavailable' : undefined);
    const { job, serials } = await applying('state 7 plain-to-see > $STATE', { pool, refuse });
    expect(await reasonOf(job)).toContain('The worker keeps it, sealed');
    const outbox = join(dataDir, 'recoveries');
    const sealed = readFileSync(join(outbox, readdirSync(outbox)[0]!), 'utf8');
    expect(sealed).not.toMatch(new RegExp(`plain-to-see|${job.credential}`));

    job.refuse = () => undefined;
    await until(() => readdirSync(outbox).length === 0);
    expect(serials()).toEqual([7]);
  });
});

describe('job directories', () => {
  it('are given to one job at a time among the workers that share them', async () => {
    const other = await bench.startWorker({ engines, workDir: worker.workDir });
    const { app, job, open } = await applying('echo ready; await $GATE; test -f main.tf');
    const waiting = await app.startPlan({}, { pool: other.pool, leaseSeconds: 0.6 });
    await afterSomeBeats(waiting);
    expect(waiting.calls).not.toContain('GET archives');
    open();
    await resultOf(job, 'applied');
    await resultOf(waiting, 'planned');
  });
});

it('finishes an apply through an outage longer than its lease', async () => {
  const { job, serials, open } = await applying(`${DEAF}; echo during; state 2 > $STATE; sleep 1.5`, {
    leaseSeconds: 1,
  });
  bench.server.outage.on = true;
  open();
  await new Promise((resolve) => setTimeout(resolve, 1200));
  bench.server.outage.on = false;
  await resultOf(job, 'applied');
  expect([serials().at(-1), job.log]).toEqual([2, 'ready\nduring\n']);
});
