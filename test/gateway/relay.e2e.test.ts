import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { identifyEngine } from '#engine';
import { type Bench, type JobOptions, startBench } from '../../apps/worker/test/support/bench.js';
import { Component, type Definition, provisioned, resultOf, until } from '../../apps/worker/test/support/component.js';
import { isAlive } from '../support/process.js';
import { temporaryDirectory } from '../support/stack-files.js';
import { tools } from '../support/tools.js';
import { probeSettings, runningProbes, servedTo, using } from './support/probes.js';

const [terraform, tofu] = [await identifyEngine(tools.terraform), await identifyEngine(tools.tofu)];

let bench: Bench;
beforeAll(async () => {
  bench = await startBench();
  const settings = { ...(await probeSettings()), workDir: temporaryDirectory() };
  await bench.startWorker({ ...settings, pool: 'default' });
  await bench.startWorker({ ...settings, pool: 'no-sandbox', sandbox: 'off' });
  await bench.startWorker({ pool: 'real-providers' });
  await bench.startWorker({ ...settings, pool: 'no-gateway', gateway: 'off' });
});
afterAll(() => bench.stop());
afterEach(() => expect(runningProbes()).toEqual([]));

const probing = (definition: Definition, engine = terraform, options: JobOptions = {}) =>
  new Component(bench, engine, using('acme/probe', definition), { leaseSeconds: 1.5, ...options });
const thing = (body: string) => ({ module: `resource "probe_thing" "it" { ${body} }` });

/** Its outputs are what the provider's process says of itself. */
const reporting = (label: string) => ({
  root: `provider "probe" { label = "${label}" }`,
  module: 'data "probe_process" "it" {}\noutput "process" { value = jsonencode(data.probe_process.it) }',
  outputs: ['process'],
});
const reportIn = ({ outputs }) => JSON.parse(outputs[0].value.value);

describe.each([
  { engine: terraform, pool: 'default', title: 'Terraform in the sandbox' },
  { engine: tofu, pool: 'no-sandbox', title: 'OpenTofu without the sandbox' },
])('a provider of protocol 6, on $title', ({ engine, pool }) => {
  it("has its crash in the job's log, without its debug log", async () => {
    const app = probing(thing('act = "crash"'), engine, { pool });
    await app.plan();
    expect(servedTo(app)).toEqual([expect.stringContaining('acme/probe')]);
    const job = await app.startApply();
    expect((await resultOf(job, 'failed')).diagnostics).toMatchObject([{ summary: 'Plugin did not respond' }]);
    expect(job.log).toContain('acme/probe 1.0.0 exited with status 2.\npanic: on purpose\n\ngoroutine 1 [running]:');
    expect(job.log).not.toContain('a debug line');
  });

  it('is told to stop when the job is cancelled, and what it made is kept', async () => {
    const app = probing(thing('act = "wait"'), engine, { pool });
    await app.plan();
    const job = await app.startApply();
    await until(() => job.events.length > 0);
    job.stop = 'interrupt';
    expect((await resultOf(job, 'failed')).diagnostics.map(({ summary }) => summary)).toContain('Told to stop');
    expect(app.resourceNames).toEqual(['it']);
  });

  it('ends with a job that is killed, although it is busy', async () => {
    const app = probing(thing('act = "hang"'), engine, { pool });
    await app.plan();
    const job = await app.startApply();
    await until(() => job.events.length > 0);
    const running = runningProbes();
    job.stop = 'kill';
    await resultOf(job, 'failed');
    expect(running.map(isAlive)).toEqual([false]);
  });

  it("runs in its job's folder and environment, and serves no other job", async () => {
    const [first, second] = [probing(reporting('a'), engine, { pool }), probing(reporting('a'), engine, { pool })];
    const reports = [...(await Promise.all([first.plan(), second.plan()])), await first.plan()].map(reportIn);
    expect(new Set(reports.map(({ id }) => id)).size).toBe(3);
    const within = ({ directoryName }) => expect.stringContaining(`/${directoryName}/`);
    expect(reports).toMatchObject([first, second, first].map((app) => ({ cwd: within(app), home: within(app) })));
  });

  it('is started by the engine if it needs the schema call', async () => {
    const definition = using('acme/needy', { root: 'provider "needy" {}', module: 'resource "needy_thing" "it" {}' });
    const app = new Component(bench, engine, definition, { pool });
    await app.deploy();
    expect([servedTo(app), app.resourceNames]).toEqual([[], ['it']]);
  });
});

it('relays messages past the usual limit of 4 MiB, both ways', async () => {
  const app = probing(thing('payload = join("", [for n in range(420) : format("%10000d", n)])'));
  await app.deploy();
  const expected = Array.from({ length: 420 }, (_, n) => String(n).padStart(10_000)).join('');
  expect(app.state.resources[0].instances[0].attributes.payload === expected).toBe(true);
});

it('lets a provider move a resource to another type', async () => {
  const app = probing(thing('payload = "kept"'));
  await app.deploy();
  const moved = 'moved {\n from = probe_thing.it\n to = probe_successor.it\n}';
  app.definition = using('acme/probe', { module: `${moved}\nresource "probe_successor" "it" { payload = "kept" }` });
  const resources = [{ address: 'probe_successor.it', movedFrom: 'probe_thing.it', actions: ['no-op'] }];
  expect((await app.plan()).view.resources).toMatchObject(resources);
});

it('gives each configuration of a provider its own process', async () => {
  const root = ['a', 'b'].map(
    (alias) => `provider "probe" {\n alias = "${alias}"\n label = "${alias}"\n}
      data "probe_process" "${alias}" { provider = probe.${alias} }`,
  );
  const both = 'output "both" { value = jsonencode([data.probe_process.a, data.probe_process.b]) }';
  const [a, b] = reportIn(await probing({ module: '', root: [...root, both].join('\n') }).plan());
  expect([a.label, b.label, a.id === b.id]).toEqual(['a', 'b', false]);
});

it('relays a stream while it is still open', async () => {
  const trigger = 'lifecycle {\n action_trigger {\n events = [after_create]\n actions = [action.probe_wait.it]\n}\n}';
  const app = probing({ module: `action "probe_wait" "it" {}\nresource "probe_thing" "it" {\n${trigger}\n}` });
  await app.plan();
  const job = await app.startApply();
  await until(() => job.log.includes('halfway there') || job.result);
  expect(job.result, job.log).toBeUndefined();
  job.stop = 'interrupt';
  await until(() => job.result);
});

describe("a provider's configuration", () => {
  it('is validated once in a run, and again if it differs or the run does', async () => {
    const validations = async (label: string, runId: string) =>
      reportIn(await probing(reporting(label), terraform, { runId }).plan()).validations;
    const run = randomUUID();
    expect([await validations('a', run), await validations('a', run)]).toEqual(['1', '0']);
    expect([await validations('b', run), await validations('a', randomUUID())]).toEqual(['1', '1']);
  });

  it.each([
    ['odd', 'planned'],
    ['wrong', 'failed'],
  ] as const)('that is %s is remarked on in every job', async (label, outcome) => {
    for (const app of [probing(reporting(label)), probing(reporting(label))]) {
      const { diagnostics } = await resultOf(await app.startPlan(), outcome);
      expect(diagnostics.map(({ summary }) => summary)).toContain(`The label is ${label}`);
    }
  });
});

it.each([
  { planned: 'default', applied: 'no-gateway', served: 1, engine: terraform },
  { planned: 'no-gateway', applied: 'default', served: 0, engine: tofu },
])('applies in the mode of the plan, from pool $planned to $applied', async ({ planned, applied, served, engine }) => {
  const app = probing(
    { module: `${thing('').module}\n${provisioned('mode', 'echo gateway=$${TF_REATTACH_PROVIDERS:+on}.')}` },
    engine,
  );
  await app.plan({}, { pool: planned });
  const { job } = await app.apply({}, { pool: applied });
  expect(servedTo(app)).toHaveLength(served);
  expect(job.log).toContain(`gateway=${served ? 'on' : ''}.`);
});

describe('a real provider', () => {
  const pool = 'real-providers';

  it.each(['hashicorp/null', 'registry.terraform.io/hashicorp/null'])(
    "is served to OpenTofu as %s, from a lock file that names Terraform's registry",
    async (source) => {
      const app = new Component(bench, tofu, using(source, { module: 'resource "null_resource" "it" {}' }), { pool });
      const lockFile = 'provider "registry.terraform.io/hashicorp/null" {\n version = "3.3.0"\n}\n';
      await app.plan({ lockFile });
      await app.apply({ lockFile });
      const address = source.startsWith('registry') ? source : `registry.opentofu.org/${source}`;
      expect([servedTo(app), app.resourceNames]).toEqual([[address], ['it']]);
    },
  );

  it.each([
    ['on', false],
    ['off', true],
  ] as const)('has its plan shown by the engine only without the gateway, which is %s', async (gateway, shown) => {
    const wrapper = join(temporaryDirectory(), 'engine');
    writeFileSync(wrapper, `#!/bin/sh\necho "command $1" >&2\nexec ${terraform.path} "$@"`, { mode: 0o755 });
    const worker = await bench.startWorker({ engines: [wrapper], gateway });
    const definition = using('hashicorp/null', { module: 'resource "null_resource" "it" {}' });
    const { view, job } = await new Component(bench, terraform, definition, { pool: worker.pool }).plan();
    expect(view.resources).toMatchObject([{ address: 'null_resource.it', actions: ['create'] }]);
    expect(job.log.includes('command show')).toBe(shown);
  });

  it('has its whole schema served for a misspelt type, so that the engine can suggest one', async () => {
    const definition = using('hashicorp/null', { module: 'resource "null_resourse" "it" {}' });
    const job = await new Component(bench, terraform, definition, { pool }).startPlan();
    expect((await resultOf(job, 'failed')).diagnostics[0]!.detail).toContain('Did you mean "null_resource"?');
  });
});
