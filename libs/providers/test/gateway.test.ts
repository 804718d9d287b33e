import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { encode } from '@msgpack/msgpack';
import protobuf from 'protobufjs';
import { describe, expect, it } from 'vitest';
import { writeStackFiles } from '../../../test/support/stack-files.js';
import { ProviderSchema } from '../src/gateway/schema.js';
import { PassedValidations, TypesInUse } from '../src/index.js';

describe('the types in use', () => {
  const offered = new Set(['a_one', 'a_two', 'a_unused']);
  async function kept(files: Record<string, string>, inState: string[] = []) {
    const folder = await writeStackFiles(files);
    symlinkSync('nobody@nowhere', path.join(folder, '.#main.tf'));
    const types = new TypesInUse([folder], inState).among(offered);
    return [...offered].filter((type) => types.has(type));
  }

  it.each([
    ['a resource', 'main.tf', '\uFEFFresource "a_one" "x" {\r\n}\r\n'],
    ['a label without quotes', 'main.tofu', 'data a_one x {}'],
    ['a label with an escape', 'main.tf', 'ephemeral "a_\\u006fne" "x" {}'],
    ['JSON', 'main.tf.json', '{"resource":{"a_one":{"x":{}}}}'],
    ['a moved block', 'main.tf', 'moved {\n from = module.m.a_one.x\n}'],
    ['a removed block', 'main.tf', 'removed {\n from = a_one.x\n}'],
    ['an import block', 'main.tf', 'import {\n to = a_one.x["k"]\n}'],
  ])('include one that is named by %s', async (_, name, text) => {
    expect(await kept({ [name]: text, 'README.md': 'a_unused' })).toEqual(['a_one']);
  });

  it('include those of the state', async () => {
    expect(await kept({ 'main.tf': 'resource "a_one" "x" {}' }, ['a_two'])).toEqual(['a_one', 'a_two']);
  });
});

describe('a cut schema', () => {
  const Schema = protobuf
    .parse(
      `syntax = "proto3";
      message Schema { string provider = 1; map<string, string> resources = 2; map<string, string> data = 3;
        map<string, string> functions = 7; map<string, string> ephemeral = 8; uint32 fromTheFuture = 99; }`,
    )
    .root.lookupType('Schema');

  it('loses only the types that are not in use', () => {
    const others = { provider: 'p', functions: { b: 'f' }, fromTheFuture: 7 };
    const withTypes = (types: object) => ({ ...others, resources: types, data: types, ephemeral: types });
    const whole = new ProviderSchema({ protocol: 5, schema: Schema.encode(withTypes({ a: '1', b: '2' })).finish() });
    expect(Schema.decode(whole.cutTo(new Set(['a'])).schema).toJSON()).toEqual(withTypes({ a: '1' }));
  });
});

describe('a validation that passed', () => {
  const provider = { hash: 'h1:a' } as never;
  const field = (bytes: Uint8Array) => protobuf.Writer.create().uint32(10).bytes(bytes).finish();
  const requestOf = (config: object) => field(field(encode(config)));
  const part = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const tokenOf = (component: string, kid = 'one') =>
    [part({ alg: 'RS256', kid }), part({ component }), component.at(0)!.repeat(342)].join('.');
  const config = (token: string, role = 'read') => ({ assume: [{ role, token }], region: 'eu' });
  function standsFor(other: object, passed: object = config(tokenOf('app'))) {
    const validations = new PassedValidations();
    validations.note(provider, requestOf(passed), new Uint8Array());
    return validations.has(provider, requestOf(other));
  }

  it("stands for the same configuration with another job's token", () => {
    expect(standsFor(config(tokenOf('database_of_the_shop')))).toBe(true);
  });

  it.each([
    ['another argument before the token', config(tokenOf('db'), 'write')],
    ['another argument after it', { ...config(tokenOf('db')), region: 'us' }],
    ['a token that another key signed', config(tokenOf('app', 'two'))],
    ['text in place of the token', config('x'.repeat(400))],
    ['more text after the token', config(`${tokenOf('app')} and more`)],
    ['the token in another argument', config('read', tokenOf('app'))],
  ])('does not stand for one with %s', (_, other) => {
    expect(standsFor(other)).toBe(false);
  });

  it('is awaited by a job that asks about the same configuration meanwhile, and by no other', async () => {
    const validations = new PassedValidations();
    const turn = await validations.awaitTurn(provider, requestOf(config(tokenOf('app'))));
    const same = requestOf(config(tokenOf('db')));
    const passed = validations.awaitTurn(provider, same).then(() => validations.has(provider, same));
    expect(await validations.awaitTurn(provider, requestOf(config(tokenOf('db'), 'write')))).toBeDefined();

    await new Promise(setImmediate);
    validations.note(provider, requestOf(config(tokenOf('app'))), new Uint8Array());
    turn![Symbol.dispose]();
    expect(await passed).toBe(true);
  });

  it('does not take a number that follows a token for a part of it', () => {
    expect(standsFor([tokenOf('app'), 66], [tokenOf('app'), 65])).toBe(false);
  });
});
