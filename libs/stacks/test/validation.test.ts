import { describe, expect, it } from 'vitest';
import { AWS, block, echo, output, problems, variable } from './support.js';

const child = { 'child/main.tfcomponent.hcl': variable('name') + output('label', 'var.name') };
const embedded = (name: string, ...lines: string[]) => block(`stack "${name}"`, 'source = "./child"', ...lines);
const removed = (from: string, ...lines: string[]) => block('removed', `from = ${from}`, 'source = "./echo"', ...lines);

describe('references', () => {
  const declared =
    AWS +
    'provider "aws" "this" {}\nlocals { prefix = 1 }\n' +
    variable('region') +
    echo('one') +
    echo('many', 'for_each = {}') +
    embedded('child', 'inputs = { name = "" }');
  const found = (expression: string) => problems(`${declared}locals { a = ${expression} }`, child);

  it.each([
    ['var.regoin', /no variable "regoin". Did you mean "region"/],
    ['local.prefx', /Did you mean "prefix"/],
    ['component.onee', /Did you mean "one"/],
    ['component.one.valeu', /no output "valeu". Did you mean "value"/],
    ['component.many["x"].valeu', /no output "valeu"/],
    ['component.one.lease', /is ephemeral/],
    ['stack.chid', /Did you mean "child"/],
    ['stack.child.lable', /Did you mean "label"/],
    ['provider.aws.that', /Did you mean "aws.this"/],
    ['provider.aws', /Write it as provider.TYPE.NAME/],
    ['each.key', /only in a block that has for_each/],
    ['path.module', /Only modules have paths/],
    ['self.id', /cannot refer to itself/],
    ['terraform.workspace', /no terraform.workspace/],
    ['identity_token.aws.jwt', /Only deployment files have it/],
    ['locals.prefix', /Did you mean "local"/],
    ['provider::awz::arn_parse("")', /provider "awz".*Did you mean "aws"/],
  ])('refuses %s', (expression, expected) => {
    expect(found(expression)).toEqual([expect.stringMatching(new RegExp(`^error.*${expected.source}`))]);
  });

  it.each([
    'component.many.anykey',
    'component.many[var.region].value',
    '[for var in [{ x = 1 }] : var.x]',
    'try(component.one.newer, null)',
    '{ path = 1, null = 2 }',
    'provider::terraform::encode_expr(terraform.applying)',
  ])('accepts %s', (expression) => {
    expect(found(expression)).toEqual([]);
  });

  it('only warns of an unknown output that the engine may never evaluate', () => {
    expect(found('var.region == "" ? component.one.newer : 1')).toEqual([expect.stringMatching(/^warning/)]);
  });

  it('knows the iterators of dynamic blocks, and keeps each out of for_each', () => {
    const config = block('config', block('dynamic "tag"', 'for_each = each.value', 'content { name = tag.key }'));
    expect(problems(AWS + block('provider "aws" "a"', 'for_each = {}', config))).toEqual([]);
    expect(problems(echo('a', 'for_each = each.value'))).toEqual([expect.stringContaining('outside for_each')]);
  });

  it('knows the iterators of dynamic blocks in JSON syntax, at any depth', () => {
    const tag = { for_each: [], content: { name: '${tag.key}' } };
    const rule = { for_each: [], iterator: 'it', content: { name: '${it.key}${var.gone}' } };
    const config = { dynamic: { tag }, nested: { dynamic: [{ rule }] } };
    const files = { 'aws.tfcomponent.json': JSON.stringify({ provider: { aws: { a: { config } } } }) };
    expect(problems(AWS, files)).toEqual([expect.stringContaining('no variable "gone"')]);
  });

  it('reports all problems at once, in the order of the file', () => {
    expect(problems(output('a', 'var.a') + echo('b', 'colour = 1', 'depends_on = [stack.c]'))).toEqual([
      expect.stringContaining('variable "a"'),
      expect.stringContaining('"colour"'),
      expect.stringContaining('stack "c"'),
    ]);
  });
});

describe('cycles', () => {
  it.each([
    ['locals { a = local.a }', 'local.a refers to itself'],
    [echo('a', 'depends_on = [component.b]') + echo('b', 'depends_on = [component.a]'), 'component.a and component.b'],
    [embedded('s', 'inputs = { name = local.a }') + 'locals { a = stack.s.label }', 'local.a and stack.s'],
    [
      AWS +
        block('provider "aws" "p"', 'config { region = component.a.value }') +
        echo('a', 'providers = { aws = provider.aws.p }'),
      'provider.aws.p and component.a',
    ],
  ])('finds the one in %j', (text, members) => {
    expect(problems(text, child)).toEqual([expect.stringContaining(`Dependency cycle: ${members}`)]);
  });
});

describe('inputs', () => {
  it.each([
    [embedded('s'), /^error.*stack "s" gives no value for "name"/],
    [`locals { base = {} }\n${embedded('s', 'inputs = merge(local.base, {})')}`, /gives no value for "name"/],
    [echo('a', 'inputs = { valeu = 1 }'), /^warning.*is dropped. Did you mean "value"/],
    [embedded('s', 'inputs = { name = [] }'), /"name" of stack "s" has the type string/],
  ])('reports %j', (text, expected) => {
    expect(problems(text, child)).toEqual([expect.stringMatching(expected)]);
  });

  it('is silent where syntax does not tell the keys', () => {
    expect(problems(embedded('s', 'inputs = { for key in ["name"] : key => 1 }'), child)).toEqual([]);
  });
});

describe('variables', () => {
  const validation = (condition: string) => block('validation', `condition = ${condition}`, 'error_message = "No."');

  it.each([
    ['variable "a" { type = strng }', /Did you mean "string"/],
    ['variable "a" { type = "string" }', /with no quotes/],
    ['variable "a" { type = map(object({ b = optional(list) })) }', /list is not a type/],
    ['variable "a" { type = providerconfig(aws) }', /no required provider "aws"/],
    [variable('a', 'default = var.b'), /A default is a constant/],
    [variable('b') + variable('a', validation('var.a != var.b')), /only to var.a, not to var.b/],
  ])('refuses %j', (text, expected) => {
    expect(problems(text)).toEqual([expect.stringMatching(expected)]);
  });

  it('accepts every kind of type', () => {
    const type = 'object({ a = optional(set(number), [1]), b = tuple([bool, any]), c = map(providerconfig(aws)) })';
    expect(problems(AWS + block('variable "a"', `type = ${type}`, validation('var.a != null')))).toEqual([]);
  });
});

describe('for_each', () => {
  it.each(['["a"]', 'local.names', 'var.names', '[for name in var.names : name]'])('refuses the list %s', (value) => {
    const text = `locals { names = ["a"] }\nvariable "names" { type = list(string) }\n${echo('a', `for_each = ${value}`)}`;
    expect(problems(text)).toEqual([expect.stringContaining('Wrap it in toset()')]);
  });
});

describe('removed blocks', () => {
  it.each([
    [removed('component.a.value'), /Invalid from argument/],
    [removed('component.a.stack.b'), /Invalid from argument/],
    [echo('a') + removed('component.a'), /still declared in main.tfcomponent.hcl line 1/],
    [removed('component.a', 'for_each = {}'), /a different instance each time/],
    [removed('component.a[var.gone]'), /no variable "gone"/],
    [block('removed', 'from = stack.s', 'source = "./child"', 'providers = {}'), /Remove "providers"/],
  ])('refuses %j', (text, expected) => {
    expect(problems(text, child)).toEqual([expect.stringMatching(expected)]);
  });

  it('finds a clash inside an embedded stack, unless a key may tell them apart', () => {
    const files = { 'child/main.tfcomponent.hcl': block('component "a"', 'source = "../echo"') };
    expect(problems(embedded('s') + removed('stack.s.component.a'), files)).toEqual([
      expect.stringContaining('still declared'),
    ]);
    expect(problems(embedded('s', 'for_each = {}') + removed('stack.s["old"].component.a'), files)).toEqual([]);
  });

  it.each([
    echo('a', 'for_each = {}') + removed('component.a'),
    echo('a') + removed('component.a["old"]'),
    block('removed', 'from = stack.s', 'source = "./child"', 'lifecycle { destroy = false }'),
  ])('accepts %j', (text) => {
    expect(problems(text, child)).toEqual([]);
  });
});

describe('ephemeral and sensitive values', () => {
  const declared = variable('token', 'ephemeral = true') + variable('password', 'sensitive = true');
  const found = (text: string, files = {}) => problems(declared + text, files);

  it.each([
    [echo('a', 'inputs = { value = { nested = [var.token] } }'), /"value" of component "a".*var.token/],
    [
      `locals { all = { value = lower(var.token) } }\n${echo('a', 'inputs = merge({}, local.all)')}`,
      /"value".*var.token/,
    ],
    [embedded('s', 'inputs = { name = var.token }'), /"name" of stack "s"/],
    [output('a', 'nonsensitive(var.token)'), /output "a".*var.token/],
    [echo('a', 'for_each = terraform.applying ? {} : {}'), /terraform.applying, which is ephemeral/],
    [echo('a') + echo('b', 'for_each = toset([component.a.secret])'), /component.a.secret, which is sensitive/],
    ['provider "terraform" "a" { for_each = toset([var.password]) }', /var.password, which is sensitive/],
    [
      embedded('s', 'inputs = { name = var.password }') + echo('a', 'for_each = toset([stack.s.label])'),
      /var.password, which is sensitive/,
    ],
  ])('refuses %j', (text, expected) => {
    expect(found(text, child)).toEqual([expect.stringMatching(expected)]);
  });

  it.each([
    echo('a', 'inputs = { token = var.token, value = var.password }'),
    echo('a', 'inputs = { value = ephemeralasnull(var.token) }'),
    echo('a', 'inputs = merge({ value = var.token }, jsondecode("{}"))'),
    echo('a', 'for_each = toset([nonsensitive(var.password)])'),
    echo('a', 'for_each = { key = var.password }'),
    `locals { both = { secret = var.token, plain = 1 } }\n${output('a', 'local.both.plain')}`,
    block('output "a"', 'type = object({ plain = number })', 'value = { secret = var.token, plain = 1 }'),
    output('a', 'var.password'),
  ])('accepts %j', (text) => {
    expect(found(text)).toEqual([]);
  });

  it("keeps an embedded stack's ephemeral output ephemeral", () => {
    const files = {
      'child/main.tfcomponent.hcl':
        variable('name', 'ephemeral = true') + output('label', 'var.name', 'ephemeral = true'),
    };
    const stack = embedded('s', 'inputs = { name = var.token }');
    expect(found(stack + echo('a', 'inputs = { token = stack.s.label }'), files)).toEqual([]);
    expect(found(stack + output('a', 'stack.s.label'), files)).toEqual([
      expect.stringContaining('Ephemeral value not allowed'),
    ]);
  });
});
