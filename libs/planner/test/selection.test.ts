import { describe, expect, it } from 'vitest';
import { resolveSelected, type RoundInput, type RunSetting, Selection } from '#planner';
import {
  applied,
  applying,
  block,
  deployment,
  echo,
  evaluated,
  failed,
  failure,
  fileText,
  loadStack,
  named,
  output,
  outputsAnswer,
  planned,
  planning,
  planOf,
  reading,
  runOf,
  stored,
  unchanged,
} from './support.js';

const CHAIN = echo('a') + reading('b', 'a') + reading('c', 'b');
const STORED = stored({ a: {}, b: { dependencies: ['component.a'] }, c: { dependencies: ['component.b'] } });
const NESTED = loadStack(
  echo('a', 'for_each = toset(["x", "y"])') +
    block('stack "region"', 'source = "./region"', 'for_each = toset(["eu", "us"])'),
  deployment(),
  { 'region/main.tfcomponent.hcl': (echo('app') + echo('db')).replaceAll('./echo', '../echo') },
);

/** A name with a leading "-" is excluded. */
function partial(run: RunSetting | string, names: string, input: Partial<RoundInput> = { stored: STORED }) {
  const addresses = (excluded: boolean) =>
    names
      .split(' ')
      .filter((name) => name.startsWith('-') === excluded)
      .map((name) => name.replace(/^-?(?!-|stack)/, 'component.').replace(/^-/, ''));
  return planning(run, { ...input, selection: Selection.of({ include: addresses(false), exclude: addresses(true) }) });
}

const destroying = (components: string) => runOf(components, undefined, { destroy: true });

describe('an address', () => {
  const run = { ...runOf(''), ...NESTED };

  it.each([
    ['a', 'a["x"] a["y"]'],
    ['a["y"]', 'a["y"]'],
    ['stack.region["eu"]', 'stack.region["eu"].app stack.region["eu"].db'],
    ['stack.region.component.db', 'stack.region["eu"].db stack.region["us"].db'],
    ['stack.region -stack.region["us"] -stack.region.component.app', 'stack.region["eu"].db'],
    ['-stack.region -a["x"]', 'a["y"]'],
  ])('%s selects %s', (names, expected) => {
    expect(partial(run, names, {}).requested.join(' ').replaceAll('plan ', '')).toBe(expected);
  });

  it.each([
    ['a["z"]', 'This deployment has no component.a["z"]. Did you mean component.a["x"]?'],
    ['-stack.region["australia"]', 'It has stack.region["eu"], stack.region["us"].'],
  ])('%s fails the run before any job', (names, detail) => {
    const { decision } = partial(run, names, {});
    expect(decision).toMatchObject({ ...failure('Unknown component instance'), requests: [] });
    expect(decision.diagnostics[0]!.detail).toContain(detail);
  });

  it.each([
    ['component.b', 'There is no component.b. Did you mean component.a?'],
    ['a', 'Did you mean component.a?'],
    ['component.db', 'Did you mean stack.region.component.db?'],
    ['component.a.terraform_data.this', 'Did you mean component.a?'],
    ['stack.elsewhere', 'The stack has component.old, component.a, stack.region'],
  ])('%s is refused with a suggestion', (text, message) => {
    expect(() => resolveSelected([text], NESTED.configuration.root, ['component.old["k"]'])).toThrow(message);
  });
});

describe('a partial apply', () => {
  it('gives applied outputs, and keeps the order through what it leaves out', () => {
    const round = partial(CHAIN, '-b');
    expect(round.requested).toEqual(['plan a', 'plan c']);
    expect(fileText(round.spec('plan c').compiled, 'upstream.tf')).toContain('"stored"');
    round.finish('plan a', planned({ value: 'new' })).finish('plan c', planned());
    expect(planOf(round).plan.omitted).toEqual([{ component: 'component.b', reason: 'excluded' }]);
    expect(applying(round).requested).toEqual(['apply a']);
  });

  it('evaluates nothing of a block that it leaves out, and needs no claim for a state', () => {
    const broken = echo('many', 'for_each = toset([upper("x")])') + output('many', 'component.many["X"].value');
    const round = partial(echo('a') + broken, 'a');
    expect(round.requested).toEqual(['plan a']);
    expect(planOf(round.finish('plan a', planned())).plan.omitted).toHaveLength(3);
  });

  it.each([
    ['has not been applied', stored({})],
    ['was last applied without the output "value"', stored({ b: { outputs: named({ other: 1 }) } })],
  ])('fails if what it needs %s', (lack, instances) => {
    const { decision } = partial(CHAIN, 'c', { stored: instances });
    expect(decision).toMatchObject(failure('A component that is left out is needed'));
    expect(decision.diagnostics[0]!.detail).toContain(lack);
  });

  it('fails if a move changes what it leaves out', () => {
    const { decision } = partial(CHAIN, 'a', { stored: stored({ a: {}, b: { moving: 'renamed' } }) });
    expect(decision).toMatchObject(failure('A move needs a component that is left out'));
  });

  describe('reads an output of what it leaves out again only if it could be a credential', () => {
    function round(value: string, sensitive: boolean) {
      const files = {
        'a/main.tf': `data "terraform_token" "x" {}\ndata "terraform_zone" "x" {}\noutput "value" { value = ${value} }`,
      };
      const run = {
        ...runOf(''),
        ...loadStack(block('component "a"', 'source = "./a"') + reading('b', 'a'), deployment(), files),
      };
      return partial(run, 'b', { stored: stored({ a: { outputs: named({ value: 'stored' }, sensitive) } }) });
    }

    it.each([
      ['data.terraform_zone.x.id', false, 'plan b'],
      ['"password"', true, 'plan b'],
      ['data.terraform_zone.x.id', true, 'refresh a'],
      ['nonsensitive(data.terraform_zone.x.id)', false, 'refresh a'],
      ['data.terraform_token.x.id', false, 'refresh a'],
    ])('%s, sensitive: %s', (value, sensitive, job) => expect(round(value, sensitive).requested).toEqual([job]));

    it('and never falls back on the stored one', () => {
      const fresh = round('data.terraform_token.x.id', true).finish('refresh a', unchanged({ value: 'fresh' }));
      expect(JSON.stringify(fresh.spec('plan b').compiled)).not.toContain('stored');
      const broken = round('data.terraform_token.x.id', true).finish('refresh a', failed());
      expect(broken.decision).toMatchObject({ ...failure('Job failed'), requests: [] });
    });
  });

  it('computes the outputs that read what it applies, and keeps the others', () => {
    const outputs = [
      output('both', '"${component.a.value}${component.b.value}"'),
      output('left_out', 'component.b.value'),
      output('unapplied', '"${component.a.value}${component.b.other}"'),
    ];
    const storedOutputs = named({ both: 'old', left_out: 'old', unapplied: 'old' });
    const round = partial(CHAIN + outputs.join(''), 'a', { stored: STORED, storedOutputs });
    round.finish('plan a', planned({ value: 'a' }));
    expect(fileText(round.spec('evaluate').compiled, 'main.tf')).not.toMatch(/left_out|unapplied/);
    round.finish('evaluate', evaluated(outputsAnswer({ both: 'new' })));
    expect(planOf(round).plan.outputs.map(({ name }) => name)).toEqual(['both']);
    expect(applying(round).finish('apply a', applied({ value: 'a' })).decision.outcome).toEqual({
      kind: 'applied',
      outputs: named({ both: 'new', left_out: 'old', unapplied: 'old' }),
    });
  });
});

describe('a partial destroy', () => {
  const withoutResources = (name: string) =>
    new Map(STORED).set(`component.${name}`, { ...STORED.get(`component.${name}`)!, resources: 0 });

  it.each([
    ['a destroy', destroying(CHAIN), STORED, 'component.b, component.c.'],
    ['a destroy, through one without resources', destroying(CHAIN), withoutResources('b'), 'it: component.c.'],
    ['a removed block', runOf(block('removed', 'from = component.a', 'source = "./echo"')), STORED, 'component.b'],
  ])('refuses to strand a dependant by %s', (_, run, instances, dependants) => {
    const { decision } = partial(run, 'a', { stored: instances });
    expect(decision).toMatchObject(failure('A dependant would be stranded'));
    expect(decision.diagnostics[0]!.detail).toContain(dependants);
  });

  it('goes in reverse through what it leaves out', () => {
    const round = partial(destroying(CHAIN), '-b', { stored: withoutResources('b') });
    const apply = applying(round.finish('plan a', planned()).finish('plan c', planned()));
    expect(apply.requested).toEqual(['apply c']);
    expect(apply.finish('apply c', applied()).requested).toEqual(['apply a']);
  });

  it('drops only the outputs that read what it destroys', () => {
    const many = echo('a', 'for_each = toset(["x", "y"])');
    const outputs = output('x', 'component.a["x"].value') + output('y', 'component.a["y"].value') + output('z', '"z"');
    const input = { stored: stored({ 'a["x"]': {}, 'a["y"]': {} }), storedOutputs: named({ x: 1, y: 2, z: 3 }) };
    const round = partial(destroying(many + outputs), 'a["x"]', input).finish('plan a["x"]', planned());
    expect(applying(round).finish('apply a["x"]', applied()).decision.outcome).toEqual({
      kind: 'applied',
      outputs: named({ y: 2, z: 3 }),
    });
  });
});
