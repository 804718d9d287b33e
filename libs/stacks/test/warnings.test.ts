import { describe, expect, it } from 'vitest';
import { AWS, block, echo, output, problems, variable } from './support.js';

describe('conditionals', () => {
  const config = 'config = { own = { create = true }, customer = { create = false, arn = "a" } }';
  const choice = 'chosen = var.key == "own" ? local.config["own"] : local.config["customer"]';
  const text = variable('key', 'default = ""') + block('locals', config, choice);
  const warning = expect.stringMatching(/^warning.*map\(string\).*string of "create".*same attributes/);

  it('follows locals and constant indexes in stack files', () => {
    expect(problems(text)).toEqual([warning]);
  });

  it('warns once of a module that two components use', () => {
    expect(problems(echo('a') + echo('b'), { 'echo/more.tf': text })).toEqual([warning]);
  });

  it('follows declared types', () => {
    const typed = 'variable "a" { type = object({ create = bool }) }\nvariable "b" { type = map(string) }\n';
    expect(problems(`${typed}locals { c = true ? var.a : var.b }`)).toEqual([warning]);
  });
});

describe('roles chosen by phase', () => {
  const provider = (name: string, setting: string) => block(`provider "aws" "${name}"`, `config { ${setting} }`);
  const providers =
    AWS +
    'locals { role = terraform.applying ? "write" : "read" }\n' +
    provider('phased', 'role = local.role') +
    provider('fixed', '');
  const passing = (name: string) => `providers = { aws = provider.aws.${name} }`;
  const reader = {
    'echo/calls.tf': 'module "who" { source = "./who" }',
    'echo/who/main.tf': 'data "aws_caller_identity" "me" {}',
  };
  const identityWarning = expect.stringMatching(/^warning.*aws_caller_identity.me.*Pass the role/);

  it("warns of a module that reads the caller's identity", () => {
    expect(problems(providers + echo('a', passing('phased')), reader)).toEqual([identityWarning]);
    expect(problems(providers + echo('a', passing('fixed')), reader)).toEqual([]);
  });

  it('follows the provider into an embedded stack', () => {
    const inner =
      AWS +
      'variable "aws" { type = providerconfig(aws) }\n' +
      block('component "a"', 'source = "../echo"', 'providers = { aws = var.aws }');
    const stack = block('stack "s"', 'source = "./s"', 'inputs = { aws = provider.aws.phased }');
    expect(problems(providers + stack, { ...reader, 's/s.tfcomponent.hcl': inner })).toEqual([identityWarning]);
  });

  it('warns of a provider configured from a sensitive output, with two roles or with one', () => {
    const found = (upstream: string, name: string) =>
      problems(providers + echo('a', passing(upstream)) + provider('next', `token = component.a.${name}`));
    expect(found('phased', 'secret')).toEqual([
      expect.stringMatching(/^warning.*component.a.secret.*log in by itself/),
    ]);
    expect(found('phased', 'value')).toEqual([]);
    expect(found('fixed', 'secret')).toEqual([expect.stringMatching(/may expire.*a login component, whose module/)]);
  });

  it('follows the sensitive output out of an embedded stack', () => {
    const inner =
      providers + block('component "a"', 'source = "../echo"', passing('phased')) + output('key', 'component.a.secret');
    const text = AWS + block('stack "s"', 'source = "./s"') + provider('next', 'token = stack.s.key');
    expect(problems(text, { 's/s.tfcomponent.hcl': inner })).toEqual([expect.stringContaining('component.a.secret')]);
  });
});
