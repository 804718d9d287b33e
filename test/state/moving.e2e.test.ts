import { randomUUID } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { succeeded } from '../identity/support/examples.js';
import { searchableDev, type Searchable } from '../identity/support/installations.js';
import { search } from '../identity/support/places.js';
import { echo, output, requiring, stackOf } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { enginesSampledBy } from '../support/samples.js';
import { writeStackFiles } from '../support/stack-files.js';
import { applied, createStack, errorsOf, settled } from '../support/stacks.js';
import { tools } from '../support/tools.js';
import { startVault, type Vault } from '../support/vault.js';
import { audited, deploymentOf, echoState, plainEngine, push } from './support.js';

let stackd: Searchable;
let vault: Vault;
beforeAll(async () => {
  [stackd, vault] = await Promise.all([
    searchableDev({ engine: tools.terraform, args: ['--engine', tools.tofu] }),
    startVault(),
  ]);
});
afterAll(() => Promise.all([stackd?.stop(), vault?.stop()]));

const MODULE = {
  'app/main.tf': `
    variable "length" { type = number }
    resource "random_password" "this" { length = var.length }
    module "inner" {
      source   = "./inner"
      for_each = toset(["a\\"b", "東京"])
      value    = random_password.this.length
    }
    output "id" { value = module.inner["東京"].id }`,
  'app/inner/main.tf': `
    variable "value" {}
    resource "terraform_data" "this" { input = [var.value, 9007199254740993] }
    output "id" { value = terraform_data.this.id }`,
};
const STACK = stackOf(
  `${requiring('random')}
  provider "random" "this" {}
  component "app" {
    source    = "./app"
    inputs    = { length = 12 }
    providers = { random = provider.random.this }
  }
  ${output('id', 'component.app.id')}`,
  MODULE,
);

describe.each(enginesSampledBy('opentofu'))('on $name', (engine) => {
  it('a module that the plain engine applied moves in and out with no changes', async () => {
    const stack = await createStack(stackd.server.client, { engine: engine.name });
    const cwd = await writeStackFiles(STACK);
    const stateFile = path.join(cwd, 'app/terraform.tfstate');
    const plain = await plainEngine(engine, path.join(cwd, 'app'), { TF_VAR_length: '12' });
    succeeded(await plain('apply', '-auto-approve'));
    const before = JSON.parse(await readFile(stateFile, 'utf8'));

    const cli = async (...args: string[]) =>
      succeeded(await stackd.server.cli([...args, '--stack', stack.name], { cwd }));
    expect((await cli('state', 'push', stateFile, '--component', 'component.app')).stdout).toContain(
      'with 3 resources',
    );
    expect(await stack.plan(cwd)).toMatchObject({ status: 'planned', changed: false });
    expect(await stack.outputs()).toEqual({ id: before.outputs.id.value });

    const { stdout: pulled } = await cli('state', 'pull');
    expect(JSON.parse(pulled)).toMatchObject({ lineage: before.lineage, serial: before.serial });
    await writeFile(stateFile, pulled);
    expect(await plain('plan', '-detailed-exitcode')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('No changes'),
    });
  });

  it("a child module's part is upgraded: what is now write-only is null, and kept nowhere", async () => {
    const stack = await createStack(stackd.server.client, { engine: engine.name });
    const [secret, marker] = [randomUUID(), randomUUID()];
    const files = stackOf(
      `${requiring('vault')}
      provider "vault" "this" {
        config {
          address = "${vault.url}"
          token   = "${vault.env.VAULT_TOKEN}"
        }
      }
      component "app" {
        source    = "./app"
        providers = { vault = provider.vault.this }
      }`,
      {
        'app/main.tf': `
          resource "vault_kv_secret_v2" "this" {
            mount                = "secret"
            name                 = "gone"
            data_json_wo         = "{}"
            data_json_wo_version = 1
          }`,
      },
    );
    // As a provider wrote it that still stored the argument, under an alias of the old root module.
    const attributes = {
      id: 'secret/data/gone',
      mount: 'secret',
      name: 'gone',
      custom_metadata: [{ data: { marker } }],
      data_json_wo: JSON.stringify({ secret }),
    };
    const provider = 'provider["registry.terraform.io/hashicorp/vault"].east';
    const resource = { module: 'module.app', mode: 'managed', type: 'vault_kv_secret_v2', name: 'this', provider };
    const resources = [{ ...resource, instances: [{ schema_version: 0, attributes }] }];
    const state = JSON.stringify({ version: 4, serial: 1, lineage: 'old', resources });

    const run = applied(await push(stack, files, { component: 'component.app', module: 'module.app', state }));
    // Vault has no such secret. That is for a plan to show, and no reason for a push to forget it.
    const [stored] = (await stack.state('component.app')).resources;
    expect(stored.instances[0].attributes).toMatchObject({ id: attributes.id, data_json_wo: null });
    expect(stored.provider).toMatch(/vault"\]$/);
    expect(await stack.jobs(run, 'apply')).toEqual([]);
    const { database, decrypted, queue, files: disk, logs } = stackd.places;
    expect(await search({ database, decrypted, queue, disk, logs }, [secret])).toEqual([]);
    expect(await search({ decrypted }, [marker])).toEqual(['decrypted: StateVersion.content']);
  });
});

describe('a push', () => {
  const ONE = stackOf(echo('a'));
  const component = 'component.a';

  it('is held against lineage and serial, makes waiting plans stale, and can be rolled back', async () => {
    const stack = await createStack(stackd.server.client);
    const { client } = stack;
    const storedId = async () => (await stack.state(component)).resources[0].instances[0].attributes.id;
    const waiting = await stack.run(ONE);
    applied(await push(stack, ONE, { component, state: echoState({ id: 'first' }) }));
    await expect.poll(async () => (await client.run(waiting.id)).status).toBe('stale');

    for (const [state, cause] of [
      [echoState({ lineage: 'other', serial: 9 }), 'has lineage elsewhere, and this one has other'],
      [echoState({ serial: 6 }), 'is newer'],
      [echoState({ serial: 7 }), 'also has serial 7, but differs'],
    ]) {
      await expect(client.pushState(deploymentOf(stack), { component, state })).rejects.toMatchObject({
        code: 'state_rejected',
        message: expect.stringContaining(cause),
      });
    }
    const forced = { component, force: true, state: echoState({ id: 'second', lineage: 'other', serial: 2 }) };
    applied(await settled(client, await client.pushState(deploymentOf(stack), forced)));
    expect(await storedId()).toBe('second');

    const versions = await collect(client.stateVersions(deploymentOf(stack)));
    expect(versions.map(({ serial }) => serial)).toEqual([8, 7]);
    expect(await client.restoreState(deploymentOf(stack), versions[1]!.id)).toMatchObject({ serial: 9 });
    expect(await storedId()).toBe('first');
    expect((await audited(stack, 'state.pushed')).map(({ details }) => details['force'])).toEqual([false, true]);
    await expect(client.checkDrift(stack.name)).rejects.toThrow('no deployment that is applied');
  });

  it('goes ahead of the components that it reads, and applies none of them', async () => {
    const stack = await createStack(stackd.server.client);
    applied(await push(stack, stackOf(echo('up') + echo('a', 'component.up.id')), { component, state: echoState() }));
    expect((await stack.client.deployment(deploymentOf(stack))).components).toEqual([
      { address: component, resources: 1, serial: 7 },
    ]);
  });

  it('warns of resources that the module lacks', async () => {
    const stack = await createStack(stackd.server.client);
    const run = applied(await push(stack, ONE, { component, state: echoState({ module: 'module.a[0]' }) }));
    expect(run.diagnostics).toMatchObject([
      { severity: 'warning', detail: expect.stringContaining('declare module.a.') },
    ]);
  });

  it('that fails stores nothing, and drops what was pushed', async () => {
    const stack = await createStack(stackd.server.client);
    const id = randomUUID();
    const run = await push(stack, ONE, { component: 'component.a["x"]', state: echoState({ id }) });
    expect(errorsOf(run)).toMatchObject([{ summary: 'Unknown component instance' }]);
    expect(await search({ decrypted: stackd.places.decrypted }, [id])).toEqual([]);
  });

  it('refuses a file that the upload would take along, and reads UTF-16', async () => {
    const stack = await createStack(stackd.server.client);
    const state = Buffer.from(`\uFEFF${echoState({ module: 'module.é' })}`, 'utf16le');
    const cwd = await writeStackFiles({ ...ONE, 'old.json': state, 'old.tfstate': state });
    const flags = ['--stack', stack.name, '--component', component, '--module', 'module.other'];
    const errorOf = async (file: string) =>
      (await stackd.server.cli(['state', 'push', file, ...flags], { cwd })).stderr;
    expect(await errorOf('old.json')).toContain('would be uploaded with the configuration');
    expect(await errorOf('old.tfstate')).toContain('It has: module.é.');
  });
});
