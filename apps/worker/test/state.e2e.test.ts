import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { identifyEngine } from '#engine';
import { writeStackFiles } from '../../../test/support/stack-files.js';
import { engines } from '../../../test/support/tools.js';
import { type Bench, startBench } from './support/bench.js';
import { Component, type Definition, inputsOutput } from './support/component.js';

const releases = await Promise.all(engines.map(({ path }) => identifyEngine(path)));

let bench: Bench;
beforeAll(async () => {
  bench = await startBench();
  await bench.startWorker({ pool: 'default' });
});
afterAll(() => bench.stop());

describe.concurrent.each(releases)('on $name', (engine) => {
  const component = (definition: Definition) => new Component(bench, engine, definition);
  const pair = (extra: string) => `resource "terraform_data" "a" { input = 9007199254740993 }
    resource "terraform_data" "b" {\n${extra}\n}`;

  it('stores a state that the bare module plans no changes from', async () => {
    const module = `${pair('for_each = toset(["x"])\n input = terraform_data.a.id')}
      output "big" { value = terraform_data.a.output }`;
    const app = component({ module, outputs: ['big'], root: inputsOutput('{ port = 1 }') });
    expect((await app.deploy()).outputs).toMatchObject([{ name: 'big', value: { value: '9007199254740993' } }]);

    const cwd = await writeStackFiles({ 'main.tf': module, 'terraform.tfstate': app.stored.uploads.at(-1)!.state });
    const env = { CHECKPOINT_DISABLE: '1', HOME: cwd };
    expect(execFileSync(engine.path, ['plan', '-no-color'], { cwd, env }).toString()).toContain('No changes.');
  });

  it('stores the state of an empty plan only when it differs, with the next serial', async () => {
    const app = component({ module: pair(''), root: inputsOutput('{ port = 1 }') });
    await app.deploy();
    const { serial, lineage } = app.state;
    expect((await app.plan()).changed).toBe(false);
    expect(app.state.serial).toBe(serial);

    app.definition.module = pair('depends_on = [terraform_data.a]');
    expect((await app.plan({ save: false })).changed).toBe(false);
    expect(app.state.serial).toBe(serial);
    expect((await app.plan()).changed).toBe(false);
    expect(app.state).toMatchObject({ serial: serial + 1, lineage });
    expect(app.state.resources[1].instances[0].dependencies).toEqual(['terraform_data.a']);
  });

  it('takes new inputs for no change if they are known, and records them', async () => {
    const app = component({ module: '', root: inputsOutput('{ port = 1 }') });
    const inputs = { kind: 'object', entries: [['port', { kind: 'number', value: '1' }]] };
    expect(await app.plan()).toMatchObject({ changed: false, inputs, outputs: [], view: { outputs: [] } });
    expect(app.stored.uploads).toMatchObject([{ inputs }]);
    expect(app.state).toMatchObject({ serial: 1, lineage: expect.stringMatching(/.{36}/) });

    app.definition.root = inputsOutput('{ port = timestamp() }');
    const late = await app.plan();
    expect([late.changed, late.inputs]).toEqual([true, undefined]);
  });

  it('counts a move as a change, and destroys', async () => {
    const app = component({ module: 'resource "terraform_data" "old" {}' });
    await app.deploy();
    app.definition.module = `resource "terraform_data" "new" {}
      moved {\n from = terraform_data.old\n to = terraform_data.new\n}`;
    const moved = { address: 'terraform_data.new', movedFrom: 'terraform_data.old', actions: ['no-op'] };
    expect(await app.plan()).toMatchObject({ changed: true, view: { resources: [moved] } });

    expect((await app.plan({ mode: 'destroy' })).view.resources).toMatchObject([{ actions: ['delete'] }]);
    await app.apply({ mode: 'destroy' });
    expect(app.resourceNames).toEqual([]);
  });

  it('takes a vanished resource that leaves the state for a change, also in a state that the other engine wrote', async () => {
    // The file is gone with the apply's directory.
    const app = component({
      providers: ['local'],
      module: `resource "local_file" "f" {\n count = 1\n filename = "file"\n content = "x"\n}`,
    });
    await app.deploy();
    app.engine = releases.find((other) => other !== engine)!;
    app.definition.module = app.definition.module.replace('count = 1', 'count = 0');

    const drift = [{ address: 'local_file.f[0]', actions: ['delete'] }];
    const resources = [{ address: 'local_file.f[0]', actions: ['forget'], reason: 'forget_because_not_found' }];
    expect(await app.plan()).toMatchObject({ changed: true, diagnostics: [], view: { resources, drift } });
    expect(app.resourceNames).toEqual(['f']);
    await app.apply();
    expect(app.resourceNames).toEqual([]);
  });

  it('re-reads outputs in a refresh, and stores nothing', async () => {
    const module = (word: string) => `${pair('')}\noutput "word" { value = "${word}" }`;
    const app = component({ module: module('old'), sensitiveOutputs: ['word'] });
    await app.deploy();
    app.definition.module = module('new');

    const { outputs, job } = await app.plan({ mode: 'refresh' });
    expect(outputs).toEqual([{ name: 'word', sensitive: true, value: { kind: 'string', value: 'new' } }]);
    expect(job.calls.filter((call) => /POST state|PUT plan/.test(call))).toEqual([]);
  });
});

it('forgets every managed instance without reading the module', async () => {
  const module = 'resource "terraform_data" "a" { for_each = toset(["x", "y"]) }';
  const app = new Component(bench, releases[0]!, { module });
  await app.deploy();
  const { serial, lineage } = app.state;
  app.definition.module = 'not valid';

  const { view, changed } = await app.plan({ mode: 'forget' });
  expect(changed).toBe(true);
  expect(view.resources).toMatchObject([
    { address: 'terraform_data.a["x"]', actions: ['forget'] },
    { address: 'terraform_data.a["y"]', actions: ['forget'] },
  ]);
  await app.apply({ mode: 'forget' });
  expect(app.state).toMatchObject({ serial: serial + 1, lineage, resources: [] });
});
