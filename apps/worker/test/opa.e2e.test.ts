import { describe, expect, it } from 'vitest';
import { Ephemeral } from '#contracts';
import { EngineLayout, processContextOf } from '#engine';
import { temporaryDirectory } from '../../../test/support/stack-files.js';
import { tools } from '../../../test/support/tools.js';
import { contentOf } from '../../server/src/domains/policies/policy-content.js';
import { Opa } from '../src/policy/opa.js';

const layout = new EngineLayout(temporaryDirectory(), temporaryDirectory());
layout.prepare([]);
const context = processContextOf({ layout, inside: layout }, []);
const never = new AbortController().signal;
const environment = { ...context.environment, AWS_SECRET_ACCESS_KEY: 'passed' };
const opa = new Opa(tools.opa, { ...context, environment }, { interrupt: never, kill: never });

async function evaluate(files: Record<string, string>, namespaces = ['main']) {
  const all = Object.entries(files).map(([path, text]) => ({ path, text }));
  const modules = all.filter(({ path }) => path.endsWith('.rego'));
  const content = contentOf({ namespaces, modules, data: all.filter((file) => !modules.includes(file)) });
  const messages = await opa.evaluate(content, new Ephemeral('{"size": 9007199254740993}'), 'app.json');
  return messages.map(({ level, rule, message }) => [level, rule, message].filter(Boolean).join(' '));
}

const main = (...rules: string[]) => ({ 'main.rego': ['package main', ...rules].join('\n') });

describe("Conftest's conventions", () => {
  it('hold for every name of a rule and both kinds of message', async () => {
    const rules = main(
      'deny contains sprintf("size %v", [input.size])',
      'violation_b_2 contains {"msg": "object", "id": 1}',
      'warn_c contains data.conftest.file.name',
      'deny_none contains "no" if false',
      'denying contains "no rule"',
      'deny_helper := {"a": 1}',
      'deny_flag := true',
      'unused := 1',
      'unused := 2',
    );
    expect(await evaluate(rules)).toEqual([
      'deny main.deny size 9007199254740993',
      'deny main.violation_b_2 object',
      'warn main.warn_c app.json',
    ]);
  });

  it('hold in the old syntax, with its functions, beside a file that imports rego.v1', async () => {
    const files = {
      ...main('import data.lib', 'deny[msg] { re_match("a", "a"); msg := lib.text }'),
      'lib/lib.rego': 'package lib\nimport rego.v1\ntext := "old" if true',
    };
    expect(await evaluate(files)).toEqual(['deny main.deny old']);
  });

  it('let an exception lift the rules of its name', async () => {
    const rules = ['deny', 'deny_a', 'warn_a', 'deny_b'].map((name) => `${name} contains "x"`);
    expect(await evaluate(main(...rules, 'exception contains ["", "a"]'))).toEqual(['deny main.deny_b x']);
  });

  it('put data under its folder, and count only the chosen packages', async () => {
    const files = {
      ...main('deny contains data.limits.text'),
      'aws.rego': 'package aws["s-3"]\nwarn contains data.top',
      'limits/any.yml': 'text: yaml',
      'other.json': '{"top": "json"}',
    };
    expect(await evaluate(files)).toEqual(['deny main.deny yaml']);
    expect(await evaluate(files, ['*'])).toEqual(['deny main.deny yaml', 'warn aws["s-3"].warn json']);
  });
});

it.each([
  ['deny if true', 'deny main.deny The rule gave true.'],
  ['deny_x[msg] if msg := "half converted"', 'deny main.deny_x half converted'],
  ['deny contains {"reason": "x"}', 'error main.deny The rule gave an object without a string in "msg".'],
  ['deny contains msg if absent(msg)', 'error main.rego:2: undefined function absent'],
  ['deny[msg] { absent(msg) }', 'error main.rego:2: undefined function absent'],
  ['deny := ["a"] if input\ndeny := ["b"] if input', expect.stringContaining('must not produce multiple outputs')],
  [
    'deny contains "x" if http.send({"method": "GET", "url": input.url})',
    'error main.rego:2: undefined function http.send',
  ],
])('does not pass %j', async (rule, message) => {
  expect(await evaluate(main(rule))).toEqual([message]);
});

it('does not pass with data that does not load', async () => {
  const messages = await evaluate({ ...main('deny contains data.x'), 'bad.json': '{' });
  expect(messages).toEqual([expect.stringMatching(/^error .*bad\.json/s)]);
});

it("shows rules none of the worker's environment", async () => {
  expect(await evaluate(main('warn contains opa.runtime().env.AWS_SECRET_ACCESS_KEY'))).toEqual([]);
});

it('keeps a denial among more warnings than are shown', async () => {
  const messages = await evaluate(
    main('warn contains sprintf("%d", [n]) if some n in numbers.range(1, 150)', 'violation contains "x"'),
  );
  expect([messages.length, messages[0], messages.at(-1)]).toEqual([101, 'deny main.violation x', 'warn And 51 more.']);
});
