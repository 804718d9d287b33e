import { describe, expect, it } from 'vitest';
import { constantString } from '#hcl';
import { loadConfiguration, parseProviderSource, providerRequirementsOf, type RemoteResolver } from '#stacks';
import { AWS, block, echo, load, problems, treeOf, variable } from './support.js';

const summaries = (files) =>
  loadConfiguration({ tree: treeOf(files) }).diagnostics.map((each) => [each.severity, each.summary]);

describe('files', () => {
  it('reads every suffix of both languages, and passes over hidden and backup files', () => {
    const { configuration, diagnostics } = load({
      'a.tfcomponent.hcl': variable('a', 'default = ""'),
      'b.tfstack.hcl': variable('b', 'default = ""'),
      'c.tfcomponent.json': '{"variable": {"c": {"type": "list(string)", "default": ["${plain}"]}}}',
      'd.tfstack.json': '{"variable": {"d": {"type": "string"}}}',
      '.e.tfcomponent.hcl': '{{{',
      'f.tfcomponent.hcl~': '{{{',
      'a.tfdeploy.hcl': 'deployment "dev" { inputs = { d = "" } }',
      'b.tfdeploy.json': JSON.stringify({
        deployment_group: { all: {} },
        deployment: { prod: { inputs: { d: 'x' }, deployment_group: '${deployment_group.all}' } },
      }),
      '.terraform.lock.hcl': '# locked',
      '.terraform-version': '\uFEFF1.15.5\r\n',
    });
    expect(diagnostics).toEqual([]);
    expect([...configuration.root.variables.keys()]).toEqual(['a', 'b', 'c', 'd']);
    expect(configuration.deployments.deployments.get('prod')?.group?.name).toBe('all');
    expect(configuration).toMatchObject({ lockFile: '# locked', engineVersion: '1.15.5' });
  });

  const clean =
    'locals {\n  größe = <<EOT\n日本\n語\nEOT\n}\noutput "é" {\n  type = list(string)\n  value = ["😀", local.grösse]\n}\n';
  it.each(
    Object.entries({
      CRLF: clean.replaceAll('\n', '\r\n'),
      'a byte-order mark': `\uFEFF${clean}`,
      tabs: clean.replaceAll('  ', '\t '),
      'unquoted labels': clean.replace('"é"', 'é'),
      'no final newline': clean.trimEnd(),
    }),
  )('gives the result of a clean file with %s', (_, text) => {
    const { configuration, diagnostics } = load({ 'main.tfcomponent.hcl': text });
    expect(constantString(configuration.root.locals.get('größe')!.value)).toBe('日本\n語\n');
    expect(diagnostics).toMatchObject([
      {
        detail: 'There is no local value "grösse". Did you mean "größe"?',
        range: { start: { line: 9, column: 17 }, end: { line: 9, column: 29 } },
        excerpt: { context: 'output "é"' },
      },
    ]);
  });

  it('names the file, the line and the block of a problem in a module', () => {
    const { diagnostics } = load({
      'main.tfcomponent.hcl': block('component "a"', 'source = "../my modules/a"'),
      '../my modules/a/main.tf': 'terraform {\r\n  backend "s3" {}\r\n}\r\n',
    });
    expect(diagnostics).toMatchObject([
      {
        range: { filename: '../my modules/a/main.tf', start: { line: 2, column: 3 } },
        excerpt: { lines: ['  backend "s3" {}'], context: 'terraform' },
      },
    ]);
  });

  it('points into JSON files', () => {
    const text = '{\n"output": {\n"a": {\n"type": "string",\n"value": "${var.gone}"\n}}}';
    expect(load({ 'main.tfcomponent.json': text }).diagnostics).toMatchObject([
      { range: { start: { line: 5 } }, excerpt: { lines: ['"value": "${var.gone}"'], context: 'output "a"' } },
    ]);
  });

  it('blames no reference to what a broken file declares', () => {
    const found = problems('locals { a = var.b }', { 'variables.tfcomponent.hcl': 'variable "b" {' });
    expect(found).toHaveLength(1);
    expect(found[0]).not.toContain('undeclared');
  });

  it('refuses a folder without component files, and only warns of one without deployments', () => {
    expect(summaries({ 'main.tf': '' })).toEqual([['error', 'No component files']]);
    expect(summaries({ 'main.tfcomponent.hcl': '' })).toEqual([['warning', 'No deployments']]);
  });
});

describe('blocks and arguments', () => {
  it.each([
    ['componnet "a" {}', /no block "componnet".*Did you mean "component"/],
    ['constructor {}', /no block "constructor"/],
    ['deployment "a" {}', /belongs in a \*.tfdeploy.hcl file/],
    [echo('a', 'input = {}'), /no argument "input" in component "a". Did you mean "inputs"/],
    [echo('a', 'inputs {}'), /Write it as an argument/],
    ['provider "terraform" "a" { config = {} }', /Write it as a block/],
    ['provider "terraform" {}', /Write this block as provider "TYPE" "NAME"/],
    [block('provider "terraform" "a"', 'config {}', 'config {}'), /Only one config block/],
    ['variable "a" {}', /Add the argument "type" to variable "a"/],
    [variable('a b'), /"a b" is not a name/],
    [variable('a', 'sensitive = "yes"'), /"sensitive" must be true or false/],
    [variable('a') + variable('a'), /variable "a" is already declared in main.tfcomponent.hcl line 1/],
    ['locals { a = 1 }\nlocals { a = 2 }', /local value "a" is already declared/],
    ['language = TFStack2099', /only edition/],
    ['required_providers { aws = "~> 6.0" }', /Missing provider source/],
    ['required_providers { aws = { source = "a/b/c/d" } }', /Invalid provider source/],
    ['required_providers { aws = { source = "a/b", verison = "1" } }', /Did you mean "version"/],
    [echo('a', 'providers = local.all'), /must be written out as an object/],
    [echo('a', 'depends_on = [component.a.value]'), /takes no outputs/],
    [echo('a', 'version = "1.0"'), /Only a registry source has versions/],
    [block('component "a"', 'source = var.path'), /"source" must be a literal string/],
    [block('component "a"', 'source = "./gone"'), /There is no folder gone/],
    [block('component "a"', 'source = "echo"'), /write ".\/echo"/],
    [block('component "a"', 'source = "./"'), /embed it with a "stack" block/],
    [block('stack "a"', 'source = "./echo"'), /use a "component" block/],
    [block('stack "a"', 'source = "./"'), /stack in . includes itself/],
  ])('refuses %j', (text, expected) => {
    expect(problems(text)).toEqual([expect.stringMatching(expected)]);
  });

  it('refuses stacks that embed each other', () => {
    const embed = (source) => block('stack "next"', `source = "${source}"`);
    const files = { 'a/a.tfcomponent.hcl': embed('../b'), 'b/b.tfcomponent.hcl': embed('../a/') };
    expect(problems(embed('./a'), files)).toEqual([expect.stringContaining('The stack in a includes itself')]);
  });
});

describe('remote sources', () => {
  const main = block('component "a"', 'source = "acme/app/aws"', 'version = "~> 1.0"');
  const resolverOf =
    (files): RemoteResolver =>
    () => ({ package: { id: '1', name: 'app', label: 'acme/app/aws', tree: treeOf(files) }, path: 'app' });

  it('lists each source that is not fetched once, and judges nothing about it', () => {
    const text = main + main.replace('"a"', '"b"') + 'locals { a = component.a.anything }';
    expect(load({ 'main.tfcomponent.hcl': text })).toMatchObject({
      diagnostics: [],
      unresolved: [{ address: 'acme/app/aws', version: '~> 1.0' }],
    });
  });

  it('follows relative sources inside the package', () => {
    const files = { 'app/main.tf': 'module "db" { source = "../db" }', 'db/main.tf': 'resource "aws_db" "a" {}' };
    const { configuration } = load({ 'main.tfcomponent.hcl': main, 'db/main.tf': '' }, resolverOf(files));
    expect(configuration.root.components.get('a')?.module?.usedProviders).toEqual([{ source: 'hashicorp/aws' }]);
  });

  it('refuses a relative source that leaves the package', () => {
    const files = { 'app/main.tf': 'module "db" { source = "../../db" }' };
    expect(load({ 'main.tfcomponent.hcl': main }, resolverOf(files)).diagnostics).toMatchObject([
      { summary: 'Source outside its package', range: { filename: 'acme/app/aws//app/main.tf' } },
    ]);
  });

  it("keeps the credentials of a source's URL out of the excerpt", () => {
    const text = block('component "a"', 'source = "git::https://ci:p@ss@example.com/a.git?sshkey=a2V5&ref=v1"');
    const { diagnostics } = load({ 'main.tfcomponent.hcl': text }, () => ({ failure: 'The clone failed.' }));
    expect(diagnostics).toMatchObject([
      { excerpt: { lines: ['source = "git::https://*******@example.com/a.git?sshkey=****&ref=v1"'] } },
    ]);
  });

  it('reports a failed fetch at the source', () => {
    const { diagnostics, unresolved } = load({ 'main.tfcomponent.hcl': main }, () => ({ failure: 'No such version.' }));
    expect(diagnostics).toMatchObject([{ detail: 'No such version.', range: { start: { line: 2 } } }]);
    expect(unresolved).toEqual([]);
  });
});

describe('provider requirements', () => {
  it('gathers the constraints of stacks and the pins of modules, without the built-in provider or an unused one', () => {
    const { configuration } = load({
      'main.tfcomponent.hcl': AWS + block('stack "s"', 'source = "./s"'),
      's/s.tfcomponent.hcl': block('component "a"', 'source = "../a"'),
      'a/main.tf': 'resource "terraform_data" "a" {}\ndata "tls_certificate" "a" {}\nmodule "b" { source = "./b" }',
      'a/b/main.tf': `terraform {\nrequired_providers {\naws = ">= 6.2"\nidle = "1.0"\ntime = {}\n}\n}
        locals { a = provider::time::rfc3339_parse("") }`,
    });
    expect(providerRequirementsOf(configuration)).toMatchObject([
      { source: 'hashicorp/aws', constraints: ['~> 6.0'], pins: [{ constraint: '>= 6.2' }] },
      { source: 'hashicorp/time', constraints: [], pins: [] },
      { source: 'hashicorp/tls', constraints: [], pins: [] },
    ]);
  });

  it.each([
    ['aws', { source: 'hashicorp/aws' }],
    ['DataDog/datadog', { source: 'datadog/datadog' }],
    ['registry.opentofu.org/hashicorp/aws', { source: 'hashicorp/aws', explicitHost: 'registry.opentofu.org' }],
    ['example.com:8443/acme/widget', { source: 'example.com:8443/acme/widget' }],
    ['../aws', undefined],
    ['../hashicorp/aws', undefined],
    ['', undefined],
  ])('reads the source %j', (text, expected) => {
    expect(parseProviderSource(text)).toEqual(expected);
  });
});

describe('size', () => {
  const count = 2000;
  const chain = (first: string) =>
    Array.from({ length: count }, (_, index) => {
      const previous = index === 0 ? first : `component.c${index - 1}.value`;
      return `locals { l${index} = ${previous} }\n${echo(`c${index}`, `inputs = { value = local.l${index} }`)}`;
    })
      .reverse()
      .join('');

  it('takes a chain of 2000 components', () => {
    expect(problems(chain('1'))).toEqual([]);
  });

  it('reports a cycle of 2000 components once, and briefly', () => {
    expect(problems(chain(`component.c${count - 1}.value`))).toEqual([expect.stringContaining('and 3980 more depend')]);
  });

  it('takes locals that double at each step', () => {
    const steps = Array.from(
      { length: count },
      (_, index) => `l${index + 1} = merge({ a = local.l${index} }, local.l${index})`,
    );
    const text = block('locals', 'l0 = {}', ...steps, `last = true ? local.l${count} : local.l${count - 1}`);
    expect(problems(text + echo('a', `inputs = local.l${count}`))).toEqual([]);
  });

  it('survives very long chains of operators and attributes', () => {
    const text = block('locals', `a = ${'1 + '.repeat(20_000)}1`, `b = true ? local.a${'.b'.repeat(20_000)} : 1`);
    expect(problems(text)).toEqual([]);
  });

  it('loads stacks that each embed the next twice, without visiting every path', () => {
    const twice = (source) => block('stack "a"', `source = "${source}"`) + block('stack "b"', `source = "${source}"`);
    const files = Array.from({ length: 40 }, (_, index) => [
      `s${index}/s.tfcomponent.hcl`,
      index < 39 ? twice(`../s${index + 1}`) : '',
    ]);
    expect(problems(twice('./s0'), Object.fromEntries(files))).toEqual([]);
  });
});
