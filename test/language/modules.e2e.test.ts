import { describe, expect, it } from 'vitest';
import { enginesSampledBy } from '../support/samples.js';
import { applied, changesOf, errorsOf, useSharedDaemon } from '../support/stacks.js';
import { echo, output, removed, requiring, stackOf } from './snippets.js';

const daemon = useSharedDaemon();

const only = (module: string, components = '', others = {}) =>
  stackOf(`component "a" { source = "./a" }\n${components}`, { 'a/main.tf': module, ...others });
const withProviders = (types: string[], module: string, components = '') =>
  stackOf(
    `${requiring(...types)}${types.map((type) => `provider "${type}" "this" {}\n`).join('')}
    component "a" {
      source    = "./a"
      providers = { ${types.map((type) => `${type} = provider.${type}.this`).join()} }
    }
    ${components}`,
    { 'a/main.tf': module },
  );

describe.each(enginesSampledBy('terraform'))('on $name', ({ name: engine }) => {
  it.concurrent('applies a module that stores its own paths, and finds it unchanged afterwards', async () => {
    const stack = await daemon.stack({ engine });
    const module = 'resource "terraform_data" "paths" { input = [abspath(path.module), path.module, path.cwd] }';
    applied(await stack.apply(only(module)));
    expect(await stack.plan(only(module, '# Another configuration'))).toMatchObject({ changed: false });
  });

  it.concurrent('reads files beside the stack file that names them', async () => {
    const stack = await daemon.stack({ engine });
    const read = '[var.given, stack.inner.text, [for name in fileset(".", "**/*.{txt,tf}") : file(name)]]';
    const files = {
      'main.tfcomponent.hcl': `variable "given" { type = string }
        stack "inner" { source = "./inner" }
        ${output('texts', `flatten(${read})`, 'list(string)')}`,
      'main.tfdeploy.hcl': 'deployment "test" {\n inputs = { given = file("note.txt") }\n}',
      'inner/main.tfcomponent.hcl': output('text', 'templatefile(abspath("note.txt"), {})'),
      'inner/note.txt': 'inner',
      'note.txt': 'outer',
    };
    applied(await stack.apply(files));
    expect(await stack.outputs()).toEqual({ texts: ['outer', 'inner', 'inner', 'outer'] });
  });

  it.concurrent('warns of a provider version that a module pins in vain', async () => {
    const stack = await daemon.stack({ engine });
    const run = await stack.plan(withProviders(['null'], 'terraform {\n required_providers { null = "1.0.0" }\n}'));
    expect(run.diagnostics).toMatchObject([
      { severity: 'warning', range: { filename: 'a/main.tf', start: { line: 2 } } },
    ]);
  });

  it.concurrent('calls a module whose source is built from a local and an input', async () => {
    const stack = await daemon.stack({ engine });
    const module = `
      variable "name" {
        default = "missing"
        ${engine === 'terraform' ? 'const = true' : ''}
      }
      locals { base = ".." }
      module "b" { source = "\${local.base}/\${var.name}" }`;
    const components = 'locals { name = "echo" }\ncomponent "a" {\n source = "./a"\n inputs = { name = local.name }\n}';
    const run = await stack.plan(stackOf(components, { 'a/main.tf': module }));
    expect([errorsOf(run), changesOf(run)]).toEqual([[], ['component.a module.b.terraform_data.this create']]);
  });

  it.concurrent('carries a file that the plan wrote outside the module to the apply', async () => {
    const stack = await daemon.stack({ engine });
    const module = `
      locals { archive = "\${path.module}/../../../tmp/app.txt" }
      data "local_command" "build" {
        command   = "sh"
        arguments = ["-c", "mkdir -p $(dirname $0) && printf built > $0", local.archive]
      }
      resource "terraform_data" "upload" {
        provisioner "local-exec" { command = "grep built \${local.archive}" }
      }`;
    applied(await stack.apply(withProviders(['local'], module)));
  });

  it.concurrent('stores what an unchanged plan refreshed, but only in a run that applies', async () => {
    const stack = await daemon.stack({ engine });
    const module = (text: string) => `data "local_command" "read" {\n command = "echo"\n arguments = ["${text}"]\n}`;
    const stored = async () => {
      const { serial, resources } = await stack.state('component.a');
      return [serial, resources.find(({ mode }) => mode === 'data').instances[0].attributes.stdout.trim()];
    };
    const files = (text: string) => withProviders(['local'], `${module(text)}\nresource "terraform_data" "this" {}`);
    applied(await stack.apply(files('old')));
    const [serial] = await stored();
    await stack.plan(files('new'));
    expect(await stored()).toEqual([serial, 'old']);
    expect(await stack.jobs(applied(await stack.apply(files('new'))), 'apply')).toEqual([]);
    expect(await stored()).toEqual([serial + 1, 'new']);
  });

  it.concurrent('applies a plan that only moves a resource', async () => {
    const stack = await daemon.stack({ engine });
    applied(await stack.apply(only('resource "terraform_data" "old" {}')));
    const move = 'resource "terraform_data" "new" {}\nmoved {\n from = terraform_data.old\n to = terraform_data.new\n}';
    expect(await stack.run(only(move))).toMatchObject({ status: 'awaiting_approval', changed: true });
    applied(await stack.apply(only(move)));
    expect((await stack.state('component.a')).resources).toMatchObject([{ name: 'new' }]);
  });

  it.concurrent('passes on null, sensitive and very large outputs as they are', async () => {
    const stack = await daemon.stack({ engine });
    const module = `
      resource "terraform_data" "this" {}
      output "nothing" { value = terraform_data.this.id == "" ? "x" : null }
      output "large" { value = terraform_data.this.id == "" ? 0 : 9007199254740993 }
      output "secret" {
        value     = "open-\${terraform_data.this.id}-sesame"
        sensitive = true
      }`;
    const reader = 'variable "value" {}\nresource "terraform_data" "this" { triggers_replace = var.value }';
    const components = `${echo('b', '[component.a.nothing, component.a.large]')}
      component "c" {\n source = "./reader"\n inputs = { value = component.a.secret }\n}
      ${output('seen', 'jsonencode(component.b.value)')}`;
    const files = only(module, components, { 'reader/main.tf': reader });
    applied(await stack.apply(files));
    expect(await stack.outputs()).toEqual({ seen: '[null,9007199254740993]' });
    expect(await stack.plan(files)).toMatchObject({ status: 'planned', changed: false });

    const destroy = applied(await stack.destroy(files));
    expect(JSON.stringify(await stack.client.plan(destroy.id, 1))).not.toContain('sesame');
  });

  it.concurrent('imports by for_each, into a nested module, with ids from an input', async () => {
    const stack = await daemon.stack({ engine });
    const module = `
      variable "ids" { type = map(string) }
      import {
        for_each = var.ids
        to       = module.inner[each.key].terraform_data.this
        id       = each.value
      }
      module "inner" {
        for_each = var.ids
        source   = "./inner"
      }`;
    const files = stackOf('component "a" {\n source = "./a"\n inputs = { ids = { x = "one", y = "two" } }\n}', {
      'a/main.tf': module,
      'a/inner/main.tf': 'resource "terraform_data" "this" {}',
    });
    const run = applied(await stack.apply(files));
    expect((await stack.client.plan(run.id, 1)).counts).toMatchObject({ import: 2, add: 0 });
    const { resources } = await stack.state('component.a');
    expect(resources.map(({ module, instances }) => [module, instances[0].attributes.id])).toEqual([
      ['module.inner["x"]', 'one'],
      ['module.inner["y"]', 'two'],
    ]);
    expect(await stack.plan(files)).toMatchObject({ status: 'planned', changed: false });
  });

  it.concurrent("reads a provider's nested blocks from JSON, and blames the user's line", async () => {
    const stack = await daemon.stack({ engine });
    const files = (url: string) => ({
      'main.tfdeploy.json': JSON.stringify({ deployment: { test: { inputs: { url } } } }),
      'key/main.tf': 'resource "tls_private_key" "this" { algorithm = "ED25519" }',
      'main.tfcomponent.json': `{
        "required_providers": { "tls": { "source": "hashicorp/tls" } },
        "variable": { "url": { "type": "string" } },
        "provider": { "tls": { "this": { "config": { "proxy": { "url": "\${var.url}" } } } } },
        "component": { "key": { "source": "./key", "providers": { "tls": "\${provider.tls.this}" } } }
      }`,
    });
    expect(errorsOf(await stack.plan(files('gopher://proxy.invalid')))).toMatchObject([
      { detail: expect.stringContaining('gopher'), range: { filename: 'main.tfcomponent.json', start: { line: 4 } } },
    ]);
    applied(await stack.apply(files('http://proxy.invalid')));
  });

  it.concurrent("shows an engine's errors in the user's files and names", async () => {
    const stack = await daemon.stack({ engine });
    const module = 'variable "value" { default = [] }\nresource "terraform_data" "this" {\n input = var.value[1]\n}';
    const run = await stack.plan(only(module, `locals {\n  bad = tonumber("x")\n}\n${echo('b', 'local.bad')}`));
    expect(
      errorsOf(run)
        .map(({ range }) => `${range?.filename}:${range?.start.line}`)
        .sort(),
    ).toEqual(['a/main.tf:3', 'main.tfcomponent.hcl:3']);
    expect(JSON.stringify(run.diagnostics)).not.toMatch(/module\.component|stackd_|value_\d|typed_\d/);
  });
});

it.concurrent('needs a provider for as long as its resources are in the state', async () => {
  const stack = await daemon.stack();
  applied(await stack.apply(withProviders(['random'], 'resource "random_pet" "this" {}')));
  expect(errorsOf(await stack.apply(stackOf(removed('component.a'))))).toMatchObject([
    { summary: 'Missing required provider configuration', detail: expect.stringContaining('hashicorp/random') },
  ]);
  expect(changesOf(applied(await stack.apply(withProviders(['random'], '# Emptied'))))).toEqual([
    'component.a random_pet.this delete',
  ]);
});
