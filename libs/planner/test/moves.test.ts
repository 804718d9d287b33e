import { describe, expect, it } from 'vitest';
import { formatPlace, type Move, type ResourceChange } from '#contracts';
import { valueToJson } from '#hcl';
import { addressBefore, planMoves, type RunSetting, storedAfter, type StoredInstance } from '#planner';
import { approvalContext } from '../src/approval-context.js';
import {
  AWS,
  block,
  change,
  deployment,
  echo,
  evaluated,
  failure,
  loadStack,
  planned,
  planning,
  planOf,
  Round,
  runOf,
  unchanged,
  variable,
} from './support.js';

const moved = (from: string, to: string, ...lines: string[]) =>
  block('moved', `from = ${from}`, `to = ${to}`, ...lines);
const keyed = (...keys: string[]) => `for_each = toset(${JSON.stringify(keys)})`;
const inner = (name: string, ...lines: string[]) => block(`stack "${name}"`, 'source = "./inner"', ...lines);
const PROVIDER = 'provider["registry.terraform.io/hashicorp/aws"]';

const FILES = {
  'inner/main.tfcomponent.hcl':
    block('component "new"', 'source = "../echo"') + moved('component.old', 'component.new'),
  'edge/main.tf': `
    terraform {
      required_providers {
        aws = { source = "hashicorp/aws", configuration_aliases = [aws.edge] }
      }
    }
    resource "aws_x" "near" {}
    module "far" {
      source    = "../bucket"
      providers = { aws = aws.edge }
    }`,
};

/** By component: its resources, each with those that it depends on after a space. */
type Contents = Record<string, string[]>;

function stateOf(component: string, entries: string[], provider: string) {
  const resources = entries.map((entry) => {
    const [address, ...dependencies] = entry.split(' ');
    const [, module, data, type, name, key] = /^(?:(module\..+?)\.)??(data\.)?(aws_\w+)\.(\w+)(?:\[(.+)\])?$/.exec(
      address!,
    )!;
    const instance = { index_key: key && JSON.parse(key), attributes: { id: `${component}.${address}` }, dependencies };
    return { module, mode: data ? 'data' : 'managed', type, name, provider, instances: [instance] };
  });
  return JSON.stringify({ version: 4, lineage: component, serial: 5, outputs: {}, resources });
}

function moving(
  components: string,
  contents: Contents,
  dependencies: Contents = {},
  deployments?: string,
  madeSince?: Move[][],
) {
  const run: RunSetting = { ...runOf(''), ...loadStack(components, deployments, FILES) };
  const stored = new Map<string, StoredInstance>(
    Object.entries(contents).map(([component, { length: resources }]) => [
      component,
      { resources, providers: [], dependencies: dependencies[component] ?? [] },
    ]),
  );
  const provider = components.includes(AWS) ? `${PROVIDER}.west` : 'provider["terraform.io/builtin/terraform"]';
  const states = new Map<string, string | null>();
  const round = new Round((jobs) => {
    for (;;) {
      const decision = planMoves(run, { stored, jobs, states, madeSince });
      if (decision.kind !== 'needs-states') return decision;
      for (const each of decision.components)
        states.set(each, contents[each] ? stateOf(each, contents[each], provider) : null);
    }
  });
  const result = () => {
    if (round.decision.kind !== 'planned') throw new Error(JSON.stringify(round.decision));
    return round.decision;
  };
  return {
    run,
    round,
    storedAt: (component: string) => addressBefore(result().moves)(component),
    read: () => [...states.keys()],
    after: () => storedAfter(result().moves, stored),
    listed: () =>
      result().moves.list.map(({ from, to }) => `${formatPlace(from)} ${formatPlace(to)}`.replaceAll('component.', '')),
    state: (component: string) => JSON.parse(result().states.get(component)!),
    plan: (more = {}) => planning(run, { stored: storedAfter(result().moves, stored), moves: result().moves, ...more }),
  };
}

const having = (...components: string[]) => Object.fromEntries(components.map((each) => [each, ['aws_x.a']]));
const refused = (summary: string) => ({ kind: 'failed', diagnostics: [{ summary, range: expect.anything() }] });

describe('an instance', () => {
  it.each([
    ['is renamed', echo('b') + moved('component.a', 'component.b'), ['component.a'], ['a b']],
    [
      'keeps its key',
      echo('b', keyed('x', 'y')) + moved('component.a', 'component.b'),
      ['component.a["x"]', 'component.a["y"]'],
      ['a["x"] b["x"]', 'a["y"] b["y"]'],
    ],
    [
      'follows a block for its key rather than one for all',
      echo('b', keyed('x')) +
        echo('c') +
        moved('component.a', 'component.b') +
        moved('component.a["y"]', 'component.c'),
      ['component.a["x"]', 'component.a["y"]'],
      ['a["x"] b["x"]', 'a["y"] c'],
    ],
    [
      'gains a key',
      echo('a', keyed('x', 'y')) + moved('component.a', 'component.a["x"]'),
      ['component.a', 'component.a["y"]'],
      ['a a["x"]'],
    ],
    [
      'loses its key',
      echo('a') + moved('component.a["$${x}"]', 'component.a'),
      ['component.a["$${x}"]'],
      ['a["$${x}"] a'],
    ],
    [
      'enters a stack',
      inner('s', keyed('k')) + moved('component.a', 'stack.s["k"].component.new'),
      ['component.a'],
      ['a stack.s["k"].new'],
    ],
    [
      'leaves a stack that is gone',
      echo('a') + moved('stack.s.component.x', 'component.a'),
      ['stack.s.component.x'],
      ['stack.s.x a'],
    ],
    [
      'moves with its stack, and then within it',
      inner('t', keyed('k', 'l')) + moved('stack.s', 'stack.t'),
      ['stack.s["k"].component.old', 'stack.s["l"].component.new'],
      ['stack.s["k"].old stack.t["k"].new', 'stack.s["l"].new stack.t["l"].new'],
    ],
    [
      'moves within a stack that gains a key',
      inner('s', keyed('k')) + moved('stack.s', 'stack.s["k"]'),
      ['stack.s.component.old'],
      ['stack.s.old stack.s["k"].new'],
    ],
    [
      'goes along a chain',
      echo('c') + moved('component.b', 'component.c') + moved('component.a', 'component.b'),
      ['component.a'],
      ['a c'],
    ],
    ['stays where it has arrived', echo('b') + moved('component.a', 'component.b'), ['component.b'], []],
    ['need not exist', echo('b') + moved('component.a', 'component.b'), [], []],
  ])('%s', (_, components, stored, expected) => {
    const moves = moving(components, having(...stored));
    expect(moves.listed()).toEqual(expected);
    expect(moves.read()).toEqual([]);
  });

  it('takes keys from the engine, and asks only while there is something to move', () => {
    const components =
      variable('key') + echo('a', 'for_each = toset([var.key])') + moved('component.a', 'component.a[var.key]');
    const inputs = deployment('inputs = { key = "eu" }');
    const moves = moving(components, having('component.a'), {}, inputs);
    moves.round.finish('evaluate', evaluated({ key: 'eu', sensitive: false }));
    expect(moves.listed()).toEqual(['a a["eu"]']);
    expect(moving(components, having('component.a["eu"]'), {}, inputs).listed()).toEqual([]);

    const { round } = moving(components, having('component.a'), {}, inputs);
    round.finish('evaluate', evaluated({ key: 'hunter2', sensitive: true }));
    expect(round.decision).toMatchObject(refused('Invalid key in a moved block'));
    expect(JSON.stringify(round.decision)).not.toContain('hunter2');
  });

  it.each([
    ['Target of a move is occupied', moved('component.a', 'component.b'), ['component.a', 'component.b']],
    [
      'Target of a move is occupied',
      moved('component.a', 'component.b') + moved('component.c', 'component.b'),
      ['component.a', 'component.c'],
    ],
    [
      'Cycle of moves',
      moved('component.a', 'component.c') + moved('component.c["x"]', 'component.a["x"]'),
      ['component.a["x"]'],
    ],
    ['Ambiguous move', moved('component.a', 'component.b[each.key]', keyed('x', 'y')), ['component.a']],
    [
      'Ambiguous move',
      moved('component.a["x"]', 'component.b') + moved('component.a[each.key]', 'component.b[each.key]', keyed('x')),
      ['component.a["x"]'],
    ],
    ['Move depends on a component', moved('component.a', 'component.b[component.b.value]'), ['component.a']],
  ])('is refused: %s', (summary, blocks, stored) => {
    expect(moving(echo('b') + blocks, having(...stored)).round.decision).toMatchObject(refused(summary));
  });

  it('takes the place of one without resources, and gives way if it has none', () => {
    const components = echo('b') + moved('component.a', 'component.b');
    expect(moving(components, { 'component.a': ['aws_x.a'], 'component.b': [] }).listed()).toEqual(['a b']);
    expect(moving(components, { 'component.a': [], 'component.b': ['aws_x.a'] }).listed()).toEqual([]);
  });
});

describe('a resource', () => {
  const split = moved('component.a.aws_x.out', 'component.b.aws_x.in');

  it('leaves one state and joins another, with its dependencies within its state', () => {
    const contents = {
      'component.a': [
        'aws_x.base',
        'aws_x.out[0] aws_x.base module.m.aws_x.c',
        'module.m["k"].aws_x.c',
        'module.m["k"].data.aws_x.d',
      ],
      'component.b': ['aws_x.own'],
    };
    const moves = moving(
      echo('a') + echo('b') + split + moved('component.a.module.m', 'component.b.module.n'),
      contents,
    );
    expect(moves.listed()).toEqual(['a.aws_x.out[0] b.aws_x.in[0]', 'a.module.m["k"].aws_x.c b.module.n["k"].aws_x.c']);
    expect(moves.state('component.a')).toMatchObject({
      lineage: 'component.a',
      serial: 6,
      resources: [{ name: 'base' }],
    });
    expect(moves.state('component.b')).toMatchObject({
      lineage: 'component.b',
      serial: 6,
      resources: [
        { name: 'own' },
        {
          name: 'in',
          instances: [
            { index_key: 0, attributes: { id: 'component.a.aws_x.out[0]' }, dependencies: ['module.n.aws_x.c'] },
          ],
        },
        { module: 'module.n["k"]', name: 'c' },
      ],
    });
    expect(moves.after().get('component.b')).toMatchObject({ resources: 3, dependencies: ['component.a'] });
  });

  it.each([
    [
      'after a rename',
      echo('c') + moved('component.a', 'component.c') + moved('component.c.aws_x.out', 'component.b.aws_x.in'),
    ],
    ['before a rename', echo('c') + moved('component.a', 'component.c') + split],
  ])('is split off %s', (_, blocks) => {
    const moves = moving(echo('b') + blocks, { 'component.a': ['aws_x.out', 'aws_x.stays'] });
    expect(moves.listed()).toEqual(['a c', 'a.aws_x.out b.aws_x.in']);
    expect(moves.state('component.c')).toMatchObject({ lineage: 'component.a', resources: [{ name: 'stays' }] });
    expect(moves.state('component.b')).toMatchObject({ version: 4, serial: 1, resources: [{ name: 'in' }] });
    expect(moves.state('component.b').lineage).toMatch(/^[\da-f-]{36}$/);
  });

  it.each([
    ['in each instance', split, { 'component.a["x"]': ['aws_x.out'] }, 'a["x"].aws_x.out b["x"].aws_x.in'],
    [
      'out of count',
      moved('component.a.aws_x.out[1]', 'component.b.aws_x.in'),
      { 'component.a': ['aws_x.out[0]', 'aws_x.out[1]'] },
      'a.aws_x.out[1] b.aws_x.in',
    ],
    [
      'with a module that becomes a component',
      moved('component.a.module.m[each.key]', 'component.b[each.key]', keyed('x')),
      { 'component.a': ['module.m["x"].aws_x.c'] },
      'a.module.m["x"].aws_x.c b["x"].aws_x.c',
    ],
    [
      'with a component that becomes a module',
      moved('component.a', 'component.b.module.m'),
      { 'component.a': ['aws_x.c'] },
      'a.aws_x.c b.module.m.aws_x.c',
    ],
  ])('moves %s', (_, blocks, contents, expected) => {
    expect(moving(echo('b') + blocks, contents).listed()).toEqual([expected]);
  });

  it('takes the provider configuration that its new module gives it', () => {
    const edge = block(
      'component "b"',
      'source = "./edge"',
      'providers = { aws = provider.aws.p, aws.edge = provider.aws.p }',
    );
    const blocks =
      moved('component.a.aws_x.one', 'component.b.aws_x.near') +
      moved('component.a.module.m', 'component.b.module.far');
    const moves = moving(`${AWS}provider "aws" "p" {}\n${edge}${blocks}`, {
      'component.a': ['aws_x.one', 'module.m.aws_s3_bucket.this'],
    });
    expect(moves.state('component.b').resources).toMatchObject([
      { provider: PROVIDER },
      { provider: `${PROVIDER}.edge` },
    ]);
    expect(moves.plan().requested).toEqual(['plan b']);
  });

  it("gives its new component the old one's place in the order of a destroy", () => {
    const contents = {
      ...having('component.net', 'component.user'),
      'component.old': ['aws_x.out', 'aws_x.top aws_x.out'],
    };
    const dependencies = { 'component.old': ['component.net'], 'component.user': ['component.old'] };
    const after = moving(
      echo('a') + echo('b') + moved('component.old', 'component.a') + split,
      contents,
      dependencies,
    ).after();
    expect(Object.fromEntries([...after].map(([name, each]) => [name, each.dependencies]))).toEqual({
      'component.net': [],
      'component.b': ['component.net'],
      'component.a': ['component.net', 'component.b'],
      'component.user': ['component.a', 'component.b'],
    });
  });

  it.each([
    ['Target of a move is occupied', split, { 'component.a': ['aws_x.out'], 'component.b': ['aws_x.in'] }],
    [
      'Missing key in a moved block',
      moved('component.a.module.m', 'component.b'),
      { 'component.a': ['module.m[0].aws_x.c'] },
    ],
    [
      'Cycle of moves',
      moved('component.a.module.m', 'component.c') + moved('component.c', 'component.a.module.m.module.m'),
      { 'component.a': ['module.m.aws_x.c'] },
    ],
  ])('is refused: %s', (summary, blocks, contents) => {
    expect(moving(echo('b') + blocks, contents).round.decision).toMatchObject(refused(summary));
  });
});

describe('going back to a configuration', () => {
  const place = (text: string) => ({ component: `component.${text[0]}`, address: text.slice(2) || undefined });
  const undoing = (contents: Contents, ...runs: string[][]) =>
    moving(
      echo('a'),
      contents,
      {},
      undefined,
      runs.map((moves) =>
        moves.map((each) => ({ from: place(each.split(' ')[0]!), to: place(each.split(' ')[1]!), resources: 1 })),
      ),
    );

  it('undoes a rename and a later split, and leaves what was added since', () => {
    const contents = { 'component.w': ['aws_x.stays', 'aws_x.new'], 'component.s': ['aws_x.in', 'aws_x.added'] };
    const moves = undoing(contents, ['a w'], ['w.aws_x.out s.aws_x.in']);
    expect(moves.listed()).toEqual(['w a', 's.aws_x.in a.aws_x.out']);
    expect(moves.after().get('component.a')).toMatchObject({ resources: 3 });
    expect(moves.after().get('component.s')).toMatchObject({ resources: 1 });
  });

  it('does nothing for moves that are undone already', () => {
    expect(undoing(having('component.a'), ['a w'], ['w a']).listed()).toEqual([]);
  });

  it('lets an instance take the address that another leaves', () => {
    const moves = undoing({ 'component.a': ['aws_x.a', 'aws_x.b'], 'component.b': ['aws_x.a'] }, ['a b'], ['c a']);
    expect(Object.fromEntries(moves.after())).toMatchObject({
      'component.a': { resources: 1 },
      'component.c': { resources: 2 },
    });
    expect(['a', 'b', 'c'].map((name) => moves.storedAt(`component.${name}`))).toEqual([
      'component.b',
      null,
      'component.a',
    ]);
  });
});

describe('a plan with moves', () => {
  const changing = (action: string, address: string): ResourceChange => ({ ...change(action), address });
  const splitting = (from = 'component.a') =>
    moving(
      echo('a') +
        echo('b') +
        moved('component.old', 'component.a') +
        moved(`${from}.aws_x.out`, 'component.b.aws_x.in'),
      {
        'component.old': ['aws_x.out', 'aws_x.one', 'aws_x.two'],
      },
    );

  it('is a change, which rules count at both ends', () => {
    const moves = splitting();
    const { plan } = planOf(moves.plan().finish('plan a', unchanged()).finish('plan b', unchanged()));
    expect(plan).toMatchObject({ changed: true, counts: { add: 0, remove: 0, move: 3 } });
    const counts = JSON.stringify(valueToJson(approvalContext(moves.run, plan, [])), (_, each) =>
      each?.isLosslessNumber ? Number(each) : each,
    );
    expect(JSON.parse(counts).plan).toMatchObject({
      changes: { move: 3, total: 3 },
      component_changes: { 'component.old': { total: 3 }, 'component.a': { total: 2 }, 'component.b': { move: 1 } },
    });
  });

  it('lists them in its first round only', () => {
    const round = splitting().plan({ number: 2 }).finish('plan a', unchanged()).finish('plan b', unchanged());
    expect(planOf(round).plan.changed).toBe(false);
  });

  it.each([
    ['Source of a move is still declared', 'component.a', { resources: [changing('create', 'aws_x.out')] }, {}],
    ['Source of a move is still declared', 'component.old', { resources: [changing('create', 'aws_x.out')] }, {}],
    [
      'Source of a move has an earlier address',
      'component.a',
      { resources: [{ ...changing('delete', 'aws_x.out'), movedFrom: 'aws_x.one' }] },
      {},
    ],
    [
      'Target of a move is not declared',
      'component.a',
      {},
      { resources: [changing('delete', 'aws_x.in'), changing('create', 'aws_x.inn')] },
    ],
    [
      'Moved resource not found',
      'component.a',
      {},
      { drift: [changing('delete', 'aws_x.in')], resources: [changing('create', 'aws_x.in')] },
    ],
  ])('fails: %s', (summary, from, source, target) => {
    const round = splitting(from).plan().finish('plan a', planned({}, source)).finish('plan b', planned({}, target));
    expect(round.decision).toMatchObject(failure(summary));
  });

  it('fails if a key is still declared, even with nothing to move', () => {
    const round = moving(echo('a', keyed('x', 'y')) + moved('component.a["x"]', 'component.a["y"]'), {}).plan();
    expect(round.finish('plan a["y"]', planned()).decision).toMatchObject(
      failure('Source of a move is still declared'),
    );
  });

  it('fails if the new key is not declared', () => {
    const round = moving(echo('a', keyed()) + moved('component.a', 'component.a["x"]'), having('component.a')).plan();
    expect(round.decision).toMatchObject(failure('Target of a move is not declared'));
  });

  it('fails rather than pass over a replacement under the old address', () => {
    const round = splitting().plan({ replace: new Map([['component.old', ['aws_x.one']]]) });
    expect(round.finish('plan a', unchanged()).finish('plan b', unchanged()).decision).toMatchObject(
      failure('Nothing to replace'),
    );
  });
});
