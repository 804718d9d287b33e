import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import type { EngineRelease } from '#contracts';
import { identifyEngine } from '#engine';
import { atPlan } from '../../../test/sandbox/stack.js';
import { type SmallDisk, startSmallDisk } from '../../../test/support/small-disk.js';
import { engines } from '../../../test/support/tools.js';
import { type Bench, gates, type JobOptions, startBench } from './support/bench.js';
import { Component, provisioned, resultOf, until } from './support/component.js';
import type { StandInJob } from './support/stand-in.js';

const releases = await Promise.all(engines.map(({ path }) => identifyEngine(path)));
const pool = 'small';

let bench: Bench;
let disk: SmallDisk;
let worker: Awaited<ReturnType<Bench['startWorkerOn']>>;
beforeAll(async () => {
  [bench, disk] = await Promise.all([startBench(), startSmallDisk({ megabytes: 128, inodes: 2000 })]);
  worker = await bench.startWorkerOn(disk, pool);
});
afterEach(() => disk.free());
afterAll(async () => {
  await bench.stop();
  await disk.stop();
});

const ALL = ['first', 'later', 'pause'];
const SMALL = '"kept-out-of-the-log"';
const OVER_A_LINE = `format("kept-out-of-the-log%0700000d", 0)`;

/** An apply that waits in its second resource until `open` is called. */
async function paused(engine: EngineRelease, input = SMALL, options: JobOptions = {}) {
  const gate = join(gates, randomUUID());
  const wait = `echo waiting-$((1 + 1)); until [ -e ${gate} ]; do sleep 0.02; done`;
  const module = `resource "terraform_data" "first" {}
    ${provisioned('pause', wait, 'depends_on = [terraform_data.first]')}
    resource "terraform_data" "later" {
      depends_on = [terraform_data.pause]
      input = [${input}, 9007199254740993, format("%05000d", 0)]
    }`;
  const app = new Component(bench, engine, { module }, { pool });
  await app.plan();
  const job = await app.startApply({}, options);
  await until(() => job.log.includes('waiting-2'));
  return { app, job, open: () => writeFileSync(gate, '') };
}

/** Leaves neither a block nor an inode. */
function fillUtterly() {
  const made: string[] = [];
  // The next line of the log then needs a block too.
  truncateSync(join(disk.outside, 'log'));
  disk.fill();
  try {
    for (;;) {
      const file = join(disk.outside, randomUUID());
      writeFileSync(file, '');
      made.push(file);
    }
  } catch (error) {
    expect(error).toMatchObject({ code: 'ENOSPC' });
  }
  return { [Symbol.dispose]: () => made.forEach((file) => rmSync(file)), freeOne: () => rmSync(made.pop()!) };
}

const summariesOf = async (job: StandInJob) =>
  (await resultOf(job, 'failed')).diagnostics.map(({ summary }) => summary);
const refusingStates = (call: string) => (/POST (state|recoveries)/.test(call) ? 'unavailable' : undefined);

describe.each(releases)('a disk that fills during an apply on $name', (engine) => {
  it('loses nothing of a large state, keeps it out of the log, and needs no repair', async () => {
    const { app, job, open } = await paused(engine, OVER_A_LINE);
    disk.fill();
    open();

    expect((await summariesOf(job))[0]).toBe("The worker's disk is full");
    expect(app.resourceNames).toEqual(ALL);
    expect(app.stored.uploads.at(-1)!.state).toContain('9007199254740993');
    expect(job.log + JSON.stringify(job.result)).not.toMatch(/kept-out-of-the-log|state push|Emergency/);
    disk.free();
    expect((await app.plan()).changed).toBe(false);
  });

  it('loses nothing when no file can be created either', async () => {
    const { app, job, open } = await paused(engine);
    using _full = fillUtterly();
    open();
    await resultOf(job, 'failed');
    expect(app.resourceNames).toEqual(ALL);
  });
});

it.each([
  'dd if=/dev/zero of=/tmp/all bs=1M',
  'fallocate -l $(df --output=avail /tmp | tail -1 | tr -d " ")K /tmp/all',
  'n=0; while head -c 1000000 /dev/zero > $HOME/$((n += 1)); do :; done',
])('leaves an apply its room while a plan runs: %s', async (writer) => {
  const { job, open } = await paused(releases[0]!);
  const module = atPlan('greedy', `${writer}; [ -s /tmp/all ] || [ -s $HOME/1 ] && sleep 20; exit 1`);
  const greedy = await new Component(bench, releases[0]!, { module, providers: ['local'] }, { pool }).startPlan();
  let leastFree = Infinity;
  await until(() => ((leastFree = Math.min(leastFree, disk.freeBytes())), greedy.result));
  open();

  expect(leastFree).toBeGreaterThan(2 ** 20);
  expect(greedy.result!.diagnostics[0]).toMatchObject({
    summary: 'The job ran out of scratch space',
    detail: expect.stringContaining("half of what was free on the worker's disk"),
  });
  await resultOf(job, 'applied');
});

describe('a worker without room', () => {
  const planned = async () => {
    const app = new Component(bench, releases[0]!, { module: 'resource "terraform_data" "a" {}' }, { pool });
    await app.plan();
    return app;
  };

  it('leaves an apply unclaimed until there is some', async () => {
    const app = await planned();
    const warnings = () => readFileSync(join(disk.outside, 'log'), 'utf8').split('Waiting for disk space').length;
    const before = warnings();
    disk.fill({ leaving: 2 ** 20 });
    await until(() => warnings() > before);
    const job = await app.startApply();
    await sleep(300);
    expect(job.calls).toEqual([]);
    disk.free();
    await resultOf(job, 'applied');
  });

  it('starts no engine if the room is gone by then', async () => {
    const app = await planned();
    const refuse = (call: string) => {
      if (call === 'GET plan') disk.fill({ leaving: 2 ** 20 });
      return undefined;
    };
    const job = await app.startApply({}, { refuse });
    expect((await summariesOf(job))[0]).toBe("The worker's disk is full");
    expect(job.log).toMatch(/The engine was not started.* needs \d+ MB/);
    expect(job.calls).not.toContain('POST engine');
  });
});

it('holds the state in memory while the server is away too', async () => {
  const { app, job, open } = await paused(releases[1]!, OVER_A_LINE, { leaseSeconds: 0.3, refuse: refusingStates });
  disk.fill();
  open();
  await until(() => job.calls.filter((call) => call === 'POST recoveries').length > 1 || job.result);
  expect(job.result).toBeUndefined();
  expect(readdirSync(join(disk.outside, 'recoveries')).length).toBeLessThanOrEqual(1);

  job.refuse = () => undefined;
  await resultOf(job, 'failed');
  expect(app.resourceNames).toEqual(ALL);
});

it('delivers what a killed worker left, while the disk is still full', async () => {
  const { app, job } = await paused(releases[0]!, SMALL, { refuse: refusingStates });
  await worker.kill();
  using full = fillUtterly();
  // For the pipe by which a worker shows that it lives.
  full.freeOne();
  worker = await bench.startWorkerOn(disk, pool);
  await until(() => job.calls.includes('POST recoveries'));

  job.refuse = () => undefined;
  await until(() => app.resourceNames.includes('first'));
});
