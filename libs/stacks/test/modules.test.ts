import { describe, expect, it } from 'vitest';
import { AWS, block, load, problems } from './support.js';

const component = (...lines: string[]) => block('component "a"', 'source = "./m"', ...lines);
const moduleOf = (files) =>
  load({ 'main.tfcomponent.hcl': component(), ...files }).configuration.root.components.get('a')!.module!;
const requiring = (...entries: string[]) => block('terraform', block('required_providers', ...entries));

describe('module files', () => {
  it('merges override files, in either syntax', () => {
    const module = moduleOf({
      'm/main.tf': `variable "a" { sensitive = true }\nmodule "b" { source = "./old" }\n${requiring('x = { source = "old/x" }')}`,
      'm/a_override.tf.json': '{"variable": {"a": {"default": "${text"}}}',
      'm/override.tf': `module "b" { source = "./new" }\n${requiring('x = { source = "new/x" }')}`,
      'm/new/main.tf': '',
      'm/.hidden.tf': '{{{',
      'm/main.tf~': '{{{',
    });
    expect(module.variables.get('a')).toMatchObject({ default: { kind: 'template' }, sensitive: true });
    expect(module.calls).toMatchObject([
      { file: 'override.tf', source: './new', module: { folder: { path: 'm/new' } } },
    ]);
    expect(module.requiredProviders.get('x')?.source).toBe('new/x');
  });

  it('loads a folder once, however it is spelt', () => {
    const { calls } = moduleOf({
      'm/main.tf': 'module "a" { source = "./b" }\nmodule "b" { source = "../m/./b/" }',
      'm/b/main.tf': '',
    });
    expect(calls[0]!.module).toBeDefined();
    expect(calls[0]!.module).toBe(calls[1]!.module);
  });

  it.each([
    ['provider "aws" {}', /no provider block, not even an empty one/],
    [block('terraform', 'backend "s3" {}'), /^warning.*stackd keeps the state.*backend block/],
    [block('terraform', 'cloud {}'), /^warning.*stackd keeps the state.*cloud block/],
    [block('terraform', 'state_store "s3" {}'), /^error.*stackd keeps the state.*state_store block/],
    ['locals { a = try(terraform.workspace, "") }', /^error.*no terraform.workspace/],
    ['output "a" { value = tofu["workspace"] }', /^error.*no workspace/],
    ['module "again" { source = "../" }', /module in m includes itself/],
  ])('reports %j, also in a module that is called', (text, expected) => {
    const files = { 'm/main.tf': 'module "b" { source = "./b" }', 'm/b/main.tf': text };
    expect(problems(component(), files)).toEqual([expect.stringMatching(expected)]);
  });
});

describe('the source of a call', () => {
  const files = {
    'm/main.tf': 'variable "size" { default = "small" }\nmodule "b" {\nsource = "../pick"\nkind = var.size\n}',
    'pick/main.tf.json': JSON.stringify({
      variable: { kind: {} },
      locals: { paths: { base: '../sizes' } },
      module: { c: { source: '${local.paths.base}/${var.kind}' } },
    }),
    'sizes/small/main.tf': '',
    'sizes/large/main.tf': '',
  };

  it('follows constant locals and variables, for each caller', () => {
    const other = block('component "b"', 'source = "./m"', 'inputs = { size = local.size }');
    const { root } = load({
      ...files,
      'main.tfcomponent.hcl': `locals { size = "large" }\n${component()}${other}`,
    }).configuration;
    const sources = [...root.components.values()].map(({ module }) => module!.calls[0]!.module!.calls[0]!.source);
    expect(sources).toEqual(['../sizes/small', '../sizes/large']);
  });

  it('takes its version from a local', () => {
    const text = 'locals { v = "1.2.0" }\nmodule "b" {\nsource = "acme/net/aws"\nversion = "~> ${local.v}"\n}';
    const { unresolved } = load({ 'main.tfcomponent.hcl': component(), 'm/main.tf': text });
    expect(unresolved).toEqual([{ address: 'acme/net/aws', version: '~> 1.2.0' }]);
  });

  it.each(['var.size', 'lower("A")'])('cannot depend on the input %s', (input) => {
    const text = `variable "size" { type = string }\n${component(`inputs = { size = ${input} }`)}`;
    expect(problems(text, files)).toEqual([expect.stringMatching(/^error: Invalid source argument/)]);
  });

  it('ends at a local that refers to itself', () => {
    const text = 'locals { a = "${local.a}${local.a}" }\nmodule "b" { source = local.a }';
    expect(problems(component(), { 'm/main.tf': text })).toEqual([expect.stringMatching(/Invalid source argument/)]);
  });
});

describe('providers', () => {
  const providers = `${AWS}provider "aws" "this" {}\n`;
  const bucket = 'resource "aws_s3_bucket" "a" {}';

  it('traces used configurations through calls, aliases and inheritance', () => {
    const module = moduleOf({
      'm/main.tf':
        requiring('cloud = { source = "hashicorp/aws", configuration_aliases = [cloud.west, cloud.idle] }') +
        block('module "b"', 'source = "./b"', 'providers = { aws = cloud.west }'),
      'm/b/main.tf': `${bucket}\n${block('check "c"', 'data "http" "a" {}')}resource "a_b" "c" { provider = null }`,
    });
    expect(module.usedProviders).toEqual([
      { source: 'hashicorp/aws', alias: 'west' },
      { source: 'hashicorp/null' },
      { source: 'hashicorp/http' },
    ]);
    expect(module.aliases.map(({ alias }) => alias)).toEqual(['west', 'idle']);
  });

  it('takes keys that are bare, quoted or keywords', () => {
    const { configuration, diagnostics } = load({
      'main.tfcomponent.hcl': `${providers}required_providers { null = { source = "hashicorp/null" } }
        provider "null" "this" {}
        variable "given" { type = providerconfig(null) }
        ${component('providers = { aws.a = provider.aws.this, "aws.b" = provider.aws.this, null = var.given }')}`,
      'm/main.tf': 'resource "null_resource" "a" {}',
    });
    expect(diagnostics).toEqual([]);
    expect(configuration.root.components.get('a')!.providers.map(({ slot }) => slot)).toEqual([
      { source: 'hashicorp/null' },
      { source: 'hashicorp/aws', alias: 'a' },
      { source: 'hashicorp/aws', alias: 'b' },
    ]);
  });

  it('needs neither an unused provider nor the built-in one', () => {
    const text = `${requiring('aws = { source = "hashicorp/aws" }')}resource "terraform_data" "a" {}`;
    expect(problems(component(), { 'm/main.tf': text })).toEqual([]);
  });

  it('takes a provider that comes through a local', () => {
    const text = `${providers}locals { chosen = provider.aws.this }\n${component('providers = { aws = local.chosen }')}`;
    expect(problems(text, { 'm/main.tf': bucket })).toEqual([]);
  });

  it.each([
    [providers + component(), /uses hashicorp\/aws.*Add aws = provider.aws.this/],
    [`provider "terraform" "a" {}\n${component('providers = { aws = provider.terraform.a }')}`, /Wrong provider/],
    [
      `${AWS}provider "aws" "all" { for_each = {} }\n${component('providers = { aws = provider.aws.all }')}`,
      /Choose one instance/,
    ],
    [
      providers + component('providers = { spare = provider.aws.this, aws = provider.aws.this }'),
      /^warning.*no effect/,
    ],
    [providers + component('providers = { aws = provider.aws.this, "aws" = provider.aws.this }'), /already passed/],
    [
      providers + component('providers = { aws = provider.aws.this, a.b.c = provider.aws.this }'),
      /Invalid provider key/,
    ],
    [
      `${providers}provider "asw" "a" {}\n${component('providers = { aws = provider.aws.this }')}`,
      /Did you mean "aws"/,
    ],
  ])('reports %j', (text, expected) => {
    expect(problems(text, { 'm/main.tf': bucket })).toEqual([expect.stringMatching(expected)]);
  });
});
