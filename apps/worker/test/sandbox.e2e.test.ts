import { execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { identifyEngine } from '#engine';
import { writeStackFiles } from '../../../test/support/stack-files.js';
import { tools } from '../../../test/support/tools.js';
import { type Bench, startBench } from './support/bench.js';
import { Component, resultOf, until } from './support/component.js';
import { fakeEngine } from './support/fake-engine.js';

const engine = await identifyEngine(tools.terraform);
const engines = [fakeEngine()];
const module = 'resource "terraform_data" "a" {}';

let bench: Bench;
beforeAll(async () => {
  bench = await startBench();
  await bench.startWorker({ pool: 'default', engines });
});
afterAll(() => bench.stop());

const scripted = (files: Record<string, string>) => new Component(bench, engine, { module, files });

describe.concurrent('the sandbox', () => {
  it.each(['ends', 'is killed'])('ends a process that left its session when the engine %s', async (ending) => {
    const sleeper = `sleep ${randomInt(1e8, 1e9)}`;
    const isRunning = () => execFileSync('ps', ['-A', '-o', 'args=']).toString().includes(sleeper);
    const script = `setsid sh -c 'touch away; exec ${sleeper}' >/dev/null 2>&1 & await away; echo ready`;
    const app = scripted({ 'app/apply.sh': `trap 'exit 1' INT; ${script}; await never` });
    await app.plan();
    const job = await app.startApply({}, { leaseSeconds: 1.5 });
    await until(() => job.log.includes('ready') && isRunning());

    job.stop = ending === 'ends' ? 'interrupt' : 'kill';
    await resultOf(job, 'failed');
    await until(() => !isRunning());
  });

  it('lets workers with different work directories apply at the path of the plan', async () => {
    const sandboxWorkDir = '/var/tmp/common';
    const [planner, applier] = await Promise.all([1, 2].map(() => bench.startWorker({ sandboxWorkDir })));
    const app = new Component(bench, engine, {
      module: `resource "terraform_data" "a" { input = "\${abspath(path.module)} \${path.cwd}" }`,
    });
    await app.plan({}, { pool: planner!.pool });
    await app.apply({}, { pool: applier!.pool });
    expect(app.state.resources[0].instances[0].attributes.output.value).toMatch(/^\/var\/tmp\/common\//);
  });
});

describe.concurrent('a link that a job leaves', () => {
  it('is not read as its plan', async () => {
    const outside = await writeStackFiles({ plan: 'not for jobs' });
    const job = await scripted({ 'app/plan.sh': `ln -s ${outside}/plan $HOME/../plan` }).startPlan();
    expect((await resultOf(job, 'failed')).diagnostics[0]!.detail).toContain("The engine's plan file is gone");
  });

  it('is not read as its state', async () => {
    const outside = await writeStackFiles({ state: '{"version":4,"serial":9,"lineage":"theirs","resources":[]}' });
    const app = scripted({ 'app/apply.sh': `ln -sf ${outside}/state $STATE; ln -sf ${outside}/state errored.tfstate` });
    await app.deploy();
    expect(app.stored.uploads).toEqual([]);
  });

  it('is not written through when its plan is applied', async () => {
    const outside = await writeStackFiles({ precious: 'untouched' });
    const app = scripted({ 'app/plan.sh': `ln -s ${outside}/precious late.tftpl; exec ${tools.terraform} "$@"` });
    await app.plan();
    await app.apply({ lateValues: 'overwritten' });
    expect(readFileSync(join(outside, 'precious'), 'utf8')).toBe('untouched');
  });
});
