import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { identifyEngine } from '#engine';
import { tools } from '../../../test/support/tools.js';
import { type Bench, startBench } from './support/bench.js';
import { Component, resultOf } from './support/component.js';
import { fakeEngine } from './support/fake-engine.js';
import type { StandInJob } from './support/stand-in.js';

const engine = await identifyEngine(tools.terraform);
const engines = [fakeEngine()];
const module = 'resource "terraform_data" "a" {}';

let bench: Bench;
beforeAll(async () => {
  bench = await startBench();
  const tight = { engines, scratchMegabytes: 2, interruptGraceSeconds: 0, concurrency: 10 };
  await bench.startWorker({ pool: 'on', ...tight });
  await bench.startWorker({ pool: 'off', sandbox: 'off', ...tight });
  await bench.startWorker({ pool: 'default', engines });
});
afterAll(() => bench.stop());

const scripted = (command: string, script: string, pool = 'default') =>
  new Component(bench, engine, { module, files: { [`app/${command}.sh`]: script } }, { pool, timeLimitSeconds: 30 });
const causeOf = async (job: StandInJob) => (await resultOf(job, 'failed')).diagnostics[0]!;
const manyFilesIn = (folder: string) => `for n in 1 2 3; do head -c 1000000 /dev/zero > ${folder}/$n; done`;
const OVER_THE_LIMIT = {
  summary: 'The job ran out of scratch space',
  detail: expect.stringMatching(/2 MB.*--scratch-megabytes/),
};

describe.concurrent('scratch space', () => {
  it.each([
    ...['/tmp', '/dev/shm', '$HOME', '$TMPDIR', '../app'].map((folder) => ({ folder, sandbox: 'on' })),
    { folder: '$TMPDIR', sandbox: 'off' },
  ])('ends a plan that fills $folder with the sandbox $sandbox', async ({ folder, sandbox }) => {
    const job = await scripted('plan', `${manyFilesIn(folder)}; await never`, sandbox).startPlan();
    expect(await causeOf(job)).toMatchObject(OVER_THE_LIMIT);
  });

  it.each(['on', 'off'])('refuses one large file outright with the sandbox %s', async (sandbox) => {
    const job = await scripted('plan', 'fallocate -l 50M big || { wc -c < big; exit 1; }', sandbox).startPlan();
    expect(await causeOf(job)).toMatchObject(OVER_THE_LIMIT);
    expect(job.log).toMatch(/^0$/m);
  });

  it('has no uncounted place in the sandbox', async () => {
    const script = 'for place in / /dev /var/tmp /run; do touch $place/x && echo wrote in $place; done; exit 1';
    const job = await scripted('plan', script, 'on').startPlan();
    await resultOf(job, 'failed');
    expect(job.log).not.toContain('wrote in');
  });

  it('interrupts an apply, and lets it take its time to save the state', async () => {
    const script = `trap 'sleep 0.5; state 2 > $STATE; exit 1' INT; ${manyFilesIn('/tmp')}; await never`;
    const app = scripted('apply', script, 'on');
    await app.plan();
    expect(await causeOf(await app.startApply())).toMatchObject(OVER_THE_LIMIT);
    expect(app.state.serial).toBe(2);
  });
});

describe.concurrent('a file that is too large to read', () => {
  it('is named if it is the plan', async () => {
    const job = await scripted('plan', 'truncate -s 500M $HOME/../plan').startPlan();
    expect((await causeOf(job)).detail).toMatch(/plan file has 500 MiB, and may have 240 MiB/);
  });

  it('is named, and the last good state is stored', async () => {
    const app = scripted('apply', 'state 3 > $STATE; truncate -s 500M errored.tfstate');
    await app.plan();
    expect((await causeOf(await app.startApply())).detail).toContain('"errored.tfstate" has 500 MiB');
    expect(app.state.serial).toBe(3);
  });
});

it('takes no errored.tfstate that the plan left for the state', async () => {
  const app = scripted('plan', `state 9 > errored.tfstate; exec ${tools.terraform} "$@"`);
  await app.deploy();
  expect(app.resourceNames).toEqual(['a']);
});

it('prunes unused providers and their schemas at its start, and still applies a waiting plan', async () => {
  const { pool, dataDir } = await bench.startWorker({ engines });
  const app = new Component(
    bench,
    engine,
    { module: 'resource "null_resource" "a" {}', providers: ['null'] },
    { pool },
  );
  await app.plan();
  const entriesOf = (folder: string) =>
    readdirSync(join(dataDir, 'providers', folder)).map((name) => join(dataDir, 'providers', folder, name));
  const stored = () => [...entriesOf('packages'), ...entriesOf('schemas')];

  await bench.startWorker({ engines, dataDir });
  expect(stored()).toHaveLength(2);
  for (const file of [...entriesOf('used'), ...entriesOf('schemas')]) utimesSync(file, 1, 1);
  await bench.startWorker({ engines, dataDir });
  expect(stored()).toEqual([]);
  await app.apply();
});
