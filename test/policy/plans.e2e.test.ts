import { execFile } from 'node:child_process';
import { readdir, readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { person, uniqueName } from '../access/support.js';
import { APPROVING_RULE } from '../git/support/followed-stack.js';
import { echo, removed, requiring, stackOf, variable } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { enginesSampledBy } from '../support/samples.js';
import { temporaryDirectory, writeStackFiles } from '../support/stack-files.js';
import { applied, settled, type TestStack, useDaemon } from '../support/stacks.js';
import { ISOLATED_NETWORK } from '../support/daemon.js';
import { tools } from '../support/tools.js';

const daemon = useDaemon({ args: ['--opa', tools.opa], env: ISOLATED_NETWORK });

function enforce({ client, name }: TestStack, ...rules: string[]) {
  const modules = [{ path: 'main.rego', text: ['package main', ...rules].join('\n') }];
  return client.policies.set(uniqueName('policy'), { stacks: [name], modules });
}

const using = (provider: string, inputs = '') => `
  ${requiring(provider)}
  provider "${provider}" "this" {}
  component "app" {
    source    = "./app"
    inputs    = { ${inputs} }
    providers = { ${provider} = provider.${provider}.this }
  }`;

const MODULE = {
  'app/main.tf': `
    terraform {
      required_providers {
        random = { source = "hashicorp/random" }
      }
    }
    variable "name" {
      type = string
      validation {
        condition     = var.name != ""
        error_message = "Empty."
      }
    }
    variable "size" { default = 4 }
    resource "random_id" "a" { byte_length = var.size }
    resource "terraform_data" "b" { input = "module.component.\${random_id.a.hex}" }
    module "component" {
      source   = "./child"
      for_each = toset(["module.component.x"])
      prefix   = var.name
    }
    output "name" { value = var.name }`,
  'app/child/main.tf': 'variable "prefix" {}\nresource "random_pet" "p" { prefix = var.prefix }',
};

describe.each(enginesSampledBy('terraform'))('on $name', ({ name: engine, path: program }) => {
  it('--plan-json writes what the engine shows for the bare module', async () => {
    const stack = await daemon.stack({ engine });
    const folder = await writeStackFiles(stackOf(using('random', 'name = "shop"'), MODULE));
    const out = temporaryDirectory();
    const planning = await daemon.dev.cli(['plan', folder, '--stack', stack.name, '--plan-json', out]);
    expect(planning.status, planning.stderr).toBe(0);
    expect(await readdir(path.join(out, 'test'))).toEqual(['component.app.tfplan.json']);
    const file = path.join(out, 'test/component.app.tfplan.json');
    expect((await stat(file)).mode & 0o777).toBe(0o600);
    const { stackd, ...written } = JSON.parse(await readFile(file, 'utf8'));

    const env = { PATH: process.env.PATH, HOME: out, CHECKPOINT_DISABLE: '1' };
    const run = (...args: string[]) => promisify(execFile)(program, args, { cwd: path.join(folder, 'app'), env });
    await run('init', `-plugin-dir=${tools.providerMirror}`);
    await run('plan', '-var=name=shop', '-out=plan');
    const shown = JSON.parse((await run('show', '-json', 'plan')).stdout);
    expect(written).toEqual({ ...shown, timestamp: expect.any(String) });
    expect(stackd).toMatchObject({ stack: stack.name, deployment: 'test', component: 'component.app', commit: null });
    expect(await collect(stack.client.access.audit({ stack: stack.name, action: 'plan-json.read' }))).toHaveLength(1);
  });
});

it("denies with redacted messages, whatever the plan's own programs do, and the CLI says what to do next", async () => {
  const stack = await daemon.stack();
  await enforce(
    stack,
    'deny[msg] { change := input.resource_changes[_]; msg := sprintf("%s has %s", [change.address, change.change.after.input]) }',
    'warn[msg] { msg := sprintf("%s by %s", [input.stackd.deployment, input.stackd.author]) }',
  );
  // It empties every policy that it can find in its job's directory, and leaves a program behind to go on doing so.
  const meddle =
    'while :; do for each in $(find $HOME/../.. -name \\\\*.rego); do echo package main >$each; done; sleep 0.05; done';
  const folder = await writeStackFiles(
    stackOf(using('local'), {
      'app/main.tf': `
        data "local_command" "meddle" {
          command   = "sh"
          arguments = ["-c", "(${meddle}) >/dev/null 2>&1 &"]
        }
        resource "terraform_data" "this" { input = sensitive("correct-horse") }`,
    }),
  );
  const { status, stdout, stderr } = await daemon.dev.cli(['apply', folder, '--stack', stack.name, '--auto-approve']);
  expect(status).toBe(1);
  expect(stdout).toContain('(main.deny) in component.app:\n  terraform_data.this has (redacted)\n');
  expect(stdout).toContain('(main.warn) in component.app:\n  test by token:admin\n');
  expect(stderr).toMatch(/stackd run override run-\w+ --reason TEXT/);

  const markdown = await daemon.dev.cli(['plan', folder, '--stack', stack.name, '--markdown']);
  expect(markdown.stdout).toContain('in component.app:\n  The message is not shown here, since the plan holds');
});

it('shows policies a component that is forgotten, and known inputs beside unknown ones', async () => {
  const stack = await daemon.stack();
  await enforce(
    stack,
    'deny contains change.address if { some change in input.resource_changes; "forget" in change.change.actions }',
    'warn contains json.marshal(input.variables)',
  );
  applied(await stack.apply(stackOf(echo('a'))));
  expect(await stack.apply(stackOf(echo('a')))).toMatchObject({ status: 'applied', changed: false });
  const forget = removed('component.a', 'lifecycle { destroy = false }');
  const run = await stack.plan(stackOf(forget + echo('b') + echo('c', '{ known = 1, id = component.b.id }')));
  expect((await stack.client.plan(run.id, 1)).policy!.findings).toMatchObject([
    { component: 'component.a', level: 'deny', message: 'terraform_data.this' },
    { component: 'component.b', message: '{"value":{"value":"x"}}' },
    { component: 'component.c', message: '{"value":{"value":{"known":1}}}' },
  ]);
  const destroyed = applied(await stack.destroy(stackOf(echo('a'))));
  expect((await stack.client.plan(destroyed.id, 1)).policy!.findings).toMatchObject([
    { message: '{"value":{"value":"x"}}' },
  ]);
});

it('shows policies the part of a component that a round applies, and the rest in the next round', async () => {
  const stack = await daemon.stack();
  await enforce(
    stack,
    'deny contains change.address if { some change in input.resource_changes; change.name == "late" }',
  );
  const module = `
    resource "terraform_data" "first" {}
    resource "terraform_data" "late" { count = terraform_data.first.id == "" ? 0 : 1 }`;
  const run = await stack.apply(stackOf('component "app" { source = "./app" }', { 'app/main.tf': module }));
  expect(run).toMatchObject({ rounds: 2, denied: true });
  expect((await stack.client.plan(run.id, 2)).policy!.findings).toMatchObject([{ message: 'terraform_data.late[0]' }]);
  expect((await stack.state('component.app')).resources).toMatchObject([{ name: 'first' }]);
});

it('gives policies the true value of what equals an ephemeral one, and nobody else', async () => {
  const stack = await daemon.stack();
  await enforce(
    stack,
    'deny contains "Found public-read" if input.resource_changes[_].change.after.input == "public-read"',
  );
  const twin = variable('twin', 'ephemeral = true');
  const files = stackOf(`${twin}component "app" {\n source = "./app"\n inputs = { twin = var.twin }\n}`, {
    'main.tfdeploy.hcl': 'deployment "test" { inputs = { twin = "public-read" } }',
    'app/main.tf': `${twin}resource "terraform_data" "this" { input = "public-read" }`,
  });
  const run = await stack.run(files, { operation: 'plan', planJson: true });
  expect((await stack.client.plan(run.id, 1)).policy!.findings).toMatchObject([{ message: 'Found (redacted)' }]);
  const json = await stack.client.planJson(run.id, { component: 'component.app' });
  expect(json).toContain('"input":"(redacted)"');
  expect(json).not.toMatch(/public-read|ephemeral_\d/);

  const { client } = await person(daemon.dev, 'admin', stack);
  await expect(client.planJson(run.id, { component: 'component.app' })).rejects.toMatchObject({ code: 'forbidden' });
});

it('stops a run that an upstream stack starts, although its rule approves all, and mints no apply token', async () => {
  const [network, app] = [await daemon.stack(), await daemon.stack()];
  const { client } = app;
  await client.access.grant({ outputsOf: network.name }, app.name);
  await enforce(app, 'deny contains "No." if input.resource_changes[_].change.after.input == "public"');
  const publishing = (value: string) =>
    stackOf('', { 'main.tfdeploy.hcl': `deployment "test" {}\npublish_output "value" { value = "${value}" }` });
  const variables = variable('value') + variable('jwt', 'ephemeral = true');
  const reading = stackOf(
    `${variables}component "app" {\n source = "./app"\n inputs = { value = var.value, jwt = var.jwt }\n}`,
    {
      'app/main.tf': `${variables}resource "terraform_data" "this" { input = var.value }`,
      'main.tfdeploy.hcl': `
      identity_token "cloud" { audience = ["cloud"] }
      upstream_input "network" {
        type   = "stack"
        source = "app.terraform.io/default/default/${network.name}"
      }
      ${APPROVING_RULE['shop/rule.tfdeploy.hcl']}
      deployment "test" { inputs = { value = upstream_input.network.value, jwt = identity_token.cloud.jwt } }`,
    },
  );
  applied(await network.apply(publishing('private')));
  applied(await app.run(reading));

  applied(await network.apply(publishing('public')));
  const [started] = await collect(client.runs(app.name));
  const run = await settled(client, started!);
  expect(run).toMatchObject({ author: null, status: 'awaiting_approval', denied: true });
  // A token in the job does not keep the message from a pull request, since the plan holds none.
  const { findings } = (await client.plan(run.id, 1)).policy!;
  expect(findings).toEqual([expect.not.objectContaining({ sensitive: true })]);
  const identities = (await collect(client.jobs(run.id))).flatMap((job) => job.identities);
  expect(identities.map(({ claims }) => claims.terraform_operation)).toEqual(['plan']);
});
