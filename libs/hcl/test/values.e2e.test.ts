import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { parse, stringify } from 'lossless-json';
import { expect, it, onTestFinished } from 'vitest';
import { sameValue, typeOf, valueAt, valueFromJson, valueToJson, writeValue, type Type, type Value } from '#hcl';
import { engines } from '../../../test/support/tools.js';

const key = fc.constantFrom('a', 'for', 'null', '${x}', '__proto__', '', 'a b', '名');
const text = fc.string({
  unit: fc.constantFrom(...Array.from('$%{}~"\\\n\r\t\0\x7f\u2028\uFEFFé😀'), '${', '%{', '$$'),
});
const NUMBERS = ['0', '-1.50', '0.1', '9007199254740993', '1e300', '-1.5e-300'];

const { type } = fc.letrec<{ type: Type }>((tie) => ({
  type: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom('string', 'string', 'number', 'bool', 'dynamic'),
    fc.tuple(fc.constantFrom('list', 'set', 'map'), tie('type')),
    fc.tuple(fc.constant('tuple'), fc.array(tie('type'), { maxLength: 3 })),
    fc.tuple(fc.constant('object'), fc.dictionary(key, tie('type'), { maxKeys: 3 })),
  ),
}));

function jsonOf(of: Type): fc.Arbitrary<unknown> {
  return of === 'dynamic' ? fc.constant(null) : fc.option(presentJsonOf(of));
}

function presentJsonOf(of): fc.Arbitrary<unknown> {
  if (of === 'string') return text;
  if (of === 'bool') return fc.boolean();
  if (of === 'number') return fc.constantFrom(...NUMBERS).map((number) => parse(number));
  const [kind, inner] = of;
  if (kind === 'list') return fc.array(jsonOf(inner), { maxLength: 3 });
  if (kind === 'set') {
    const comparator = (a, b) => sameValue(valueFromJson(a, inner), valueFromJson(b, inner));
    return fc.uniqueArray(jsonOf(inner), { maxLength: 3, comparator });
  }
  if (kind === 'map') return fc.dictionary(key, jsonOf(inner), { maxKeys: 3 });
  if (kind === 'tuple') return fc.tuple(...inner.map(jsonOf));
  const entries = Object.entries<Type>(inner).map(([name, item]) => fc.tuple(fc.constant(name), jsonOf(item)));
  return fc.tuple(...entries).map((all) => Object.fromEntries(all));
}

const values = fc.sample(
  type.chain((of) => jsonOf(of).map((json) => valueFromJson(json, of))),
  { seed: 1, numRuns: Number(process.env.HCL_FUZZ_RUNS ?? 300) },
);

/** Applies a saved plan that has each expression as an output, and gives their values. */
function evaluate(engine, expressions: string[]) {
  const cwd = mkdtempSync(path.join(tmpdir(), 'stackd-hcl-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const env = { CHECKPOINT_DISABLE: '1', AWS_EC2_METADATA_DISABLED: 'true' };
  const run = (...words) =>
    execFileSync(engine.path, words, { cwd, env, stdio: 'pipe', encoding: 'utf8', maxBuffer: Infinity });
  // A state leaves out null outputs, so each value goes in a tuple.
  writeFileSync(
    path.join(cwd, 'main.tf'),
    expressions.map((item, i) => `output "o${i}" { value = [${item}] }\n`).join(''),
  );
  run('plan', '-no-color', '-out=plan');
  run('apply', '-no-color', 'plan');
  const outputs: any = parse(run('output', '-json'));
  return expressions.map((_, i) => valueAt(valueFromJson(outputs[`o${i}`].value, outputs[`o${i}`].type), [0])!);
}

function late(value: Value) {
  return writeValue({ kind: 'unknown', type: typeOf(value) }, () => `[${writeValue(value)}][length(timestamp()) * 0]`);
}

it.each(engines)('gets the same value and type back from $name, known or late', (engine) => {
  const expressions = values.flatMap((value) => [writeValue(value), late(value)]);
  const wrong = evaluate(engine, expressions).flatMap((value, i) =>
    sameValue(value, values[Math.floor(i / 2)]!) ? [] : [`${expressions[i]} gave ${writeValue(value)}`],
  );
  expect(wrong).toEqual([]);
});

it.each(engines)('lets $name know the type of an unknown while planning', (engine) => {
  const unknown = writeValue({ kind: 'unknown', type: ['tuple', ['string']] }, () => 'jsondecode(timestamp())');
  expect(() => evaluate(engine, [`${unknown}[1]`])).toThrow(/plan -no-color[^]*Invalid index/);
});

it('carries values through JSON', () => {
  for (const value of values) {
    expect(sameValue(valueFromJson(parse(stringify(valueToJson(value))!), typeOf(value)), value)).toBe(true);
  }
});

it('compares numbers by value, sets in any order, and types exactly', () => {
  const numbers = (kind, json) => valueFromJson(parse(json), [kind, 'number']);
  expect(sameValue(numbers('set', '[1.0, 2e1]'), numbers('set', '[20, 1]'))).toBe(true);
  expect(sameValue(numbers('list', '[1, 2]'), numbers('list', '[2, 1]'))).toBe(false);
  expect(sameValue(numbers('list', '[1]'), numbers('set', '[1]'))).toBe(false);
  expect(sameValue(numbers('list', '[9007199254740993]'), numbers('list', '[9007199254740992]'))).toBe(false);
});

it('hands the path of an unknown to the callback, and refuses it without one', () => {
  const value: Value = {
    kind: 'object',
    entries: [['a', { kind: 'tuple', items: [{ kind: 'unknown', type: 'dynamic' }] }]],
  };
  expect(writeValue(value, (at) => at.join('.'))).toBe('{ "a" = [a.0] }');
  expect(() => writeValue(value)).toThrow('not yet known');
});
