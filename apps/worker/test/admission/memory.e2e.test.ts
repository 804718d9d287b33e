import { randomUUID } from 'node:crypto';
import { closeSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, it, vi } from 'vitest';
import { identifyEngine, makeNamedPipe, openIfRead } from '#engine';
import { tools } from '../../../../test/support/tools.js';
import { Machine } from '../../src/admission/machine.js';
import { MemoryNeeds } from '../../src/admission/memory-needs.js';
import { type Bench, gates, startBench } from '../support/bench.js';
import { Component, provisioned, resultOf, until } from '../support/component.js';
import { fakeEngine } from '../support/fake-engine.js';

const MB = 2 ** 20;
const engine = await identifyEngine(tools.terraform);
const module = 'resource "terraform_data" "a" {}';

let availableMb = 0;
const read = vi.spyOn(Machine.prototype, 'read').mockImplementation(() => {
  const memory = [{ limit: 2000 * MB, available: availableMb * MB }];
  return { cores: 1, idleCores: 8, memory, freeTasks: 10_000 };
});
const learn = vi.spyOn(MemoryNeeds.prototype, 'learn');

let bench: Bench;
beforeAll(async () => {
  bench = await startBench();
  await bench.startWorker({ pool: 'default', engines: [fakeEngine()], concurrency: undefined });
});
beforeEach(() => void (availableMb = 1900));
afterAll(() => bench.stop().finally(vi.restoreAllMocks));

/** Resolves once its command has started, which then waits to be let go. */
async function startHeld(command: 'plan' | 'apply') {
  const gate = join(gates, randomUUID());
  await makeNamedPipe(gate);
  const end = command === 'plan' ? `exec ${tools.terraform} "$@"` : 'state 2 > $STATE';
  const script = `echo "started with $(cat /proc/self/oom_score_adj)" >&2; cat ${gate}; ${end}`;
  const app = new Component(bench, engine, { module, files: { [`app/${command}.sh`]: script } });
  if (command === 'apply') await app.plan();
  const job = await (command === 'plan' ? app.startPlan() : app.startApply());
  const held = await until(() => openIfRead(gate));
  return { job, open: () => closeSync(held) };
}

it('lets a job with an unseen provider wait for memory, until it is cancelled or alone', async () => {
  const apply = await startHeld('apply');
  availableMb = 900;
  await expect.poll(() => read.mock.results.at(-1)?.value.memory[0].available).toBe(900 * MB);
  const startWaiting = async () => {
    const job = await new Component(bench, engine, {
      module: 'resource "null_resource" "a" {}',
      providers: ['null'],
    }).startPlan();
    await until(() => job.log.includes('until the worker has 1152 MB of memory to spare'));
    return job;
  };

  const cancelled = await startWaiting();
  cancelled.stop = 'interrupt';
  expect((await resultOf(cancelled, 'failed')).diagnostics).toMatchObject([{ detail: 'The job was cancelled.' }]);
  const patient = await startWaiting();
  expect(patient.result).toBeUndefined();
  apply.open();
  await resultOf(patient, 'planned');
});

it('reserves a gigabyte for the provisioners of an apply, which its plan did not run', async () => {
  const app = new Component(bench, engine, { module: provisioned('a', 'true') });
  await app.plan();
  const other = await startHeld('apply');
  availableMb = 900;
  await expect.poll(() => read.mock.results.at(-1)?.value.memory[0].available).toBe(900 * MB);
  const job = await app.startApply();
  await until(() => job.log.includes('of memory to spare') || job.result);
  expect(job.result).toBeUndefined();
  other.open();
  await resultOf(job, 'applied');
});

it('leaves a plan for another attempt when memory runs out, and lets the apply finish', async () => {
  const apply = await startHeld('apply');
  const plan = await startHeld('plan');
  availableMb = 50;
  await until(() => plan.job.log.includes('almost out of memory'));
  apply.open();
  await resultOf(apply.job, 'applied');
  expect(plan.job.result).toBeUndefined();
});

it('has the kernel end a plan before an apply, and an apply before the worker', async () => {
  const [apply, plan] = [await startHeld('apply'), await startHeld('plan')];
  for (const each of [apply, plan]) each.open();
  await Promise.all([resultOf(apply.job, 'applied'), resultOf(plan.job, 'planned')]);
  expect(plan.job.log).toContain('started with 1000');
  expect(apply.job.log).toContain('started with 500');
});

it("measures a provider in the sandbox apart from the job's engine", async () => {
  const sleeping = 'resource "time_sleep" "a" { create_duration = "500ms" }';
  const { providers } = await new Component(bench, engine, { module: sleeping, providers: ['time'] }).deploy();
  const { peaks, isSettled } = learn.mock.lastCall![0];
  expect(isSettled).toBe(true);
  expect([...peaks.keys()].sort()).toEqual(['engine', providers[0]!.hash]);
  for (const bytes of peaks.values()) expect(bytes).toBeGreaterThan(2 * MB);
});
