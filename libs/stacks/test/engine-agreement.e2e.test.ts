import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { engines } from '../../../test/support/tools.js';
import { SPREADING_FUNCTIONS } from '../src/validation/marks.js';
import { block, echo, problems, variable } from './support.js';

const SECRET = variable('s', 'sensitive = true', 'default = "1234"');

/** What the engine makes of each expression. */
function evaluate(engine: string, expressions: string[]) {
  const cwd = mkdtempSync(join(tmpdir(), 'stackd-agreement-'));
  const run = (...args: string[]) =>
    execFileSync(engine, args, { cwd, env: { CHECKPOINT_DISABLE: '1' }, encoding: 'utf8' });
  try {
    writeFileSync(
      join(cwd, 'main.tf'),
      SECRET + block('output "all"', 'sensitive = true', `value = [${expressions.join(',\n')}]`),
    );
    run('apply', '-auto-approve');
    const values = JSON.parse(run('output', '-json', 'all'));
    return Object.fromEntries(expressions.map((expression, index) => [expression, values[index]]));
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

const ARGUMENTS = {
  base64decode: 'base64encode(var.s)',
  compact: '[var.s]',
  format: '"%v", [var.s]',
  join: '"", [var.s]',
  jsonencode: '{ a = var.s }',
  replace: '"a", var.s, ""',
  split: '"", var.s',
  substr: 'var.s, 0, 1',
  toset: '[var.s]',
  trim: 'var.s, "1"',
  trimprefix: 'var.s, "1"',
  trimsuffix: 'var.s, "1"',
  yamlencode: '[var.s]',
};

const MARKED = [
  ...[...SPREADING_FUNCTIONS].map((name) => `${name}(${ARGUMENTS[name] ?? 'var.s'})`),
  '"a${var.s}"',
  '-var.s',
  'var.s == "a"',
  'var.s == "a" ? {} : {}',
  'true ? "a" : var.s',
  'tonumber(var.s)',
  'length(var.s)',
  'keys(sensitive({ a = 1 }))',
  'sensitive({ a = 1 }).a',
  'sensitive([{ a = 1 }])[*].a',
  '{ for a in toset([var.s]) : a => a }',
  'merge({ a = 1 }, { a = var.s }).a',
  'tomap({ a = var.s })["a"]',
];

const UNMARKED = [
  '{ a = var.s }',
  '{ a = var.s, b = 1 }.b',
  'tomap({ a = var.s })',
  'keys({ a = var.s })',
  'length([var.s])',
  'merge({ a = var.s }, { a = 1 }).a',
  '{ a = var.s, ("a") = 1 }.a',
  'nonsensitive(var.s)',
  'issensitive(var.s)',
  '{ for key, value in { a = var.s } : key => 1 }',
];

const CONDITIONALS = [
  'true ? { a = true } : { a = false, b = "b" }',
  'true ? { a = true, b = "b" } : {}',
  'true ? { x = { a = true } } : { x = { b = "b" } }',
  'true ? { x = { a = true } } : { y = { b = "b" } }',
  'true ? [{ a = true }] : [{ b = "b" }]',
  'true ? merge({ a = true }, {}) : { b = var.s }',
  'true ? { a = true, b = "b" } : { a = false, b = "c" }',
  'true ? { a = true, b = null } : { a = false, b = "c" }',
  'true ? { a = true } : { b = false }',
  'true ? { a = true, b = "b" } : null',
  'true ? { x = { a = true, b = "b" } } : {}',
  'true ? [{ a = true, b = "b" }] : []',
];

describe.each(engines)('on $name', ({ path }) => {
  it('calls a for_each sensitive where the engine does, and nowhere else', () => {
    const expressions = [...MARKED, ...UNMARKED];
    const refused = (value: string) =>
      problems(SECRET + echo('a', `for_each = ${value}`))
        .join()
        .includes('which is sensitive');
    expect(Object.fromEntries(expressions.map((each) => [`issensitive(${each})`, refused(each)]))).toEqual(
      evaluate(
        path,
        expressions.map((each) => `issensitive(${each})`),
      ),
    );
  });

  it('warns of the conditionals that turn true into "true", and of no others', () => {
    const values = evaluate(path, CONDITIONALS);
    expect(CONDITIONALS.filter((each) => problems(`${SECRET}locals { a = ${each} }`).length > 0)).toEqual(
      CONDITIONALS.filter((each) => JSON.stringify(values[each]).includes('"true"')),
    );
  });
});
