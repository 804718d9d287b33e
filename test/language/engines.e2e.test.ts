import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { writeStackFiles } from '../support/stack-files.js';
import { applied, changesOf, errorsOf, useSharedDaemon } from '../support/stacks.js';
import { engines, tools } from '../support/tools.js';
import { echo, requiring, stackOf } from './snippets.js';

const daemon = useSharedDaemon();

const pet = stackOf(
  `${requiring('random')}provider "random" "this" {}
  component "pet" {
    source    = "./pet"
    providers = { random = provider.random.this }
  }`,
  { 'pet/main.tf': 'resource "random_pet" "this" {}' },
);

it.concurrent('keeps a deployment on its engine until the stack asks for the other', async () => {
  const stack = await daemon.stack({ engine: 'opentofu' });
  applied(await stack.apply(pet));
  await stack.client.updateStack(stack.name, { engine: null });
  expect(await stack.plan(pet)).toMatchObject({ engine: { name: 'opentofu' } });

  await stack.client.updateStack(stack.name, { engine: 'terraform' });
  expect(await stack.apply(pet)).toMatchObject({ status: 'applied', changed: false, engine: { name: 'terraform' } });
  expect(changesOf(applied(await stack.destroy(pet)))).toEqual(['component.pet random_pet.this delete']);
});

it.concurrent('warns when another version stands in for the one in .terraform-version', async () => {
  const stack = await daemon.stack({ engine: 'terraform' });
  const asking = (version: string) => stack.plan(stackOf(echo('a'), { '.terraform-version': `${version}\n` }));
  const other = await asking('1.13.0');
  expect(other).toMatchObject({ status: 'planned', diagnostics: [{ summary: 'Another engine version is used' }] });
  expect((await asking(other.engine!.version)).diagnostics).toEqual([]);
});

it.concurrent(
  'fails a run on the engine that cannot read a module, when the upload did not know the engine',
  async () => {
    const stack = await daemon.stack();
    const run = await stack.plan(stackOf('component "a" { source = "./m" }', { 'm/main.tofu': '' }));
    expect(errorsOf(run)).toMatchObject([{ summary: 'Module not found (on Terraform)' }]);
    expect(await stack.jobs(run, 'plan')).toEqual([]);
  },
);

describe.each(engines)('on $name', ({ name: engine }) => {
  it.concurrent('reads the .tf or .tofu files that the engine does', async () => {
    const stack = await daemon.stack({ engine });
    const counting = (name: string) => `variable "${name}" { default = 1 }
      resource "terraform_data" "${name}" { count = var.${name} }`;
    const files = stackOf('component "a" {\n source = "./m"\n inputs = { terraform = 2, opentofu = 3 }\n}', {
      'm/x.tf': counting('terraform'),
      'm/x.tofu': `${counting('opentofu')}\nmodule "beside" { source = "../beside" }`,
      'beside/main.tofu': '',
    });
    applied(await stack.apply(files));
    const [{ name, instances }] = (await stack.state('component.a')).resources;
    expect([name, instances.length]).toEqual([engine, { terraform: 2, opentofu: 3 }[engine]]);
  });

  it.concurrent("is bound by a lock file that names Terraform's registry, and records what ran", async () => {
    const stack = await daemon.stack({ engine });
    const folder = await writeStackFiles(pet);
    await daemon.dev.cli(['lock', folder, '--engine', 'terraform', '--provider-mirror', tools.providerMirror]);
    const lock = readFileSync(path.join(folder, '.terraform.lock.hcl'), 'utf8');
    expect(lock).toContain('registry.terraform.io/hashicorp/random');

    const [used] = applied(await stack.apply(folder)).providers;
    expect(used).toMatchObject({ trustedBy: 'stack-lock-file', source: expect.stringContaining('hashicorp/random') });
    expect(lock).toContain(used!.hash);

    const otherHash = lock.replaceAll(/"h1:.{4}/g, '"h1:AAAA').replaceAll(/ *"zh:.*\n/g, '');
    const [error] = errorsOf(await stack.plan({ ...pet, '.terraform.lock.hcl': otherHash }));
    expect(error!.detail).toContain('stackd lock');
  });
});
