import { expect, it } from 'vitest';
import { forEngine } from '#stacks';
import { block, load } from './support.js';

const stack = (files, ...lines: string[]) => ({
  'main.tfcomponent.hcl': block('component "a"', 'source = "./m"', ...lines),
  ...files,
});
const moduleOn = (engine, files) =>
  forEngine(load(stack(files)).configuration, engine).root.components.get('a')!.module!;
const summaries = (files, engine?) =>
  load(files, undefined, engine).diagnostics.map(({ severity, summary }) => `${severity}: ${summary}`);

it.each([
  ['x.tf x.tofu', 'x.tf', 'x.tofu'],
  ['x.tf y.tofu', 'x.tf', 'x.tf y.tofu'],
  ['x.tf.json x.tofu.json', 'x.tf.json', 'x.tofu.json'],
  ['x.tf.json x.tofu', 'x.tf.json', 'x.tf.json x.tofu'],
  ['x.tf x.tofu.json', 'x.tf', 'x.tf x.tofu.json'],
  ['a.tf.b.tf a.tofu.b.tf', 'a.tf.b.tf a.tofu.b.tf', 'a.tf.b.tf a.tofu.b.tf'],
  ['x.tf .x.tofu x.tofu~ #x.tofu# x.TOFU x.tofutest.hcl', 'x.tf', 'x.tf'],
])('of %s, Terraform reads %s and OpenTofu reads %s', (names, terraform, opentofu) => {
  const files = Object.fromEntries(names.split(' ').map((name) => [`m/${name}`, name.endsWith('json') ? '{}' : '']));
  expect(moduleOn('terraform', files).files.join(' ')).toBe(terraform);
  expect(moduleOn('opentofu', files).files.join(' ')).toBe(opentofu);
});

it('follows the override files and the calls of each engine', () => {
  const files = {
    'm/main.tf': 'module "child" { source = "./none" }',
    'm/override.tf': 'module "child" { source = "./one" }',
    'm/override.tofu': 'module "child" { source = "./two" }',
    'm/one/main.tf': 'variable "one" {}',
    'm/two/main.tf': 'variable "replaced" {}',
    'm/two/main.tofu': 'variable "two" {}',
  };
  expect([...moduleOn('terraform', files).calls[0]!.module!.variables.keys()]).toEqual(['one']);
  expect([...moduleOn('opentofu', files).calls[0]!.module!.variables.keys()]).toEqual(['two']);
});

it('asks for the remote sources of both engines, whichever is named', () => {
  const calling = (name: string) => `module "child" { source = "acme/${name}/aws" }`;
  const files = stack({ 'm/x.tf': calling('one'), 'm/x.tofu': calling('two') });
  expect(load(files, undefined, 'terraform').unresolved).toEqual([
    { address: 'acme/one/aws' },
    { address: 'acme/two/aws' },
  ]);
});

it('accepts what one engine can run until the engine is known, and keeps the errors of the other', () => {
  const files = stack({ 'm/main.tofu': '' });
  expect(summaries(files)).toEqual(['warning: Module not found (on Terraform)']);
  expect(summaries(files, 'terraform')).toEqual(['error: Module not found']);
  expect(summaries(files, 'opentofu')).toEqual([]);
  expect(load(files).configuration.engines).toMatchObject({
    terraform: { errors: [{ severity: 'error', detail: expect.stringContaining('--engine opentofu') }] },
    opentofu: { errors: [] },
  });
});

it('refuses what neither engine can run, and tells shared errors once', () => {
  expect(
    summaries(stack({ 'm/x.tf': 'provider "a" {}', 'm/x.tofu': block('terraform', 'state_store "a" {}') })),
  ).toEqual(['error: Provider block in a module (on Terraform)', 'error: State settings in a module (on OpenTofu)']);
  expect(summaries(stack({ 'm/x.tf': 'provider "a" {}', 'm/y.tofu': '' }))).toEqual([
    'error: Provider block in a module',
  ]);
});
