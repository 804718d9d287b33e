import { describe, expect, it } from 'vitest';
import {
  AWS,
  applying,
  applied,
  block,
  change,
  echo,
  evaluated,
  failed,
  failure,
  fileText,
  named,
  output,
  outputsAnswer,
  planned,
  planning,
  planOf,
  reading,
  runOf,
  statuses,
  stored,
  unchanged,
  UNKNOWN,
} from './support.js';

const CHAIN = echo('db') + reading('app', 'db');
const keys = (list: unknown, sensitive = false) => evaluated({ keys: list, sensitive });

describe('order', () => {
  it('plans independent components at once, the head of the longest chain first', () => {
    const round = planning(echo('alone') + CHAIN);
    expect(round.requested).toEqual(['plan db', 'plan alone']);
    expect(statuses(round)).toEqual({ alone: 'planning', db: 'planning', app: 'waiting' });
    expect(round.pass().requested).toEqual([]);
    expect(round.decision.outcome.kind).toBe('pending');
  });

  it('plans a dependant with the planned outputs of its upstream component', () => {
    const round = planning(CHAIN).finish('plan db', unchanged({ value: 'from-db' }));
    expect(fileText(round.spec('plan app').compiled, 'upstream.tf')).toContain('"from-db"');
    const { schedule, plan } = planOf(round.finish('plan app', planned()));
    expect(schedule.steps).toMatchObject([
      { component: 'component.db', action: 'keep', after: [] },
      { component: 'component.app', action: 'apply', after: ['component.db'] },
    ]);
    expect(plan).toMatchObject({ changed: true, counts: { add: 1 }, deferred: [] });
  });

  it.each([
    ['depends_on', echo('app', 'depends_on = [component.db]')],
    ['a local', block('locals', 'x = component.db.value') + echo('app', 'inputs = { value = local.x }')],
    [
      "a provider's configuration",
      AWS +
        block('provider "aws" "main"', block('config', 'region = component.db.value')) +
        block('component "app"', 'source = "./bucket"', 'providers = { aws = provider.aws.main }'),
    ],
  ])('follows a dependency through %s', (_, app) => {
    const round = planning(app + echo('db'));
    expect(round.requested).toEqual(['plan db']);
    round.finish('plan db', planned({ value: 'a' })).finish('plan app', planned());
    expect(planOf(round).schedule.steps[1]).toMatchObject({ component: 'component.app', after: ['component.db'] });
  });

  it('saves plans only in a run that applies', () => {
    expect(planning(CHAIN).spec('plan db')).toMatchObject({ mode: 'normal', save: true });
    expect(planning(runOf(CHAIN, undefined, { applies: false })).spec('plan db')).toMatchObject({ save: false });
  });
});

describe('for_each', () => {
  const computed = (name: string) => echo(name, 'for_each = toset(split(",", "eu,us"))');

  it('needs no job for keys that are written out', () => {
    expect(planning(echo('app', 'for_each = toset(["us", "eu"])')).requested).toEqual([
      'plan app["eu"]',
      'plan app["us"]',
    ]);
  });

  it('gets computed keys from one evaluate job for all blocks', () => {
    const round = planning(computed('a') + computed('b'));
    expect(round.requested).toEqual(['evaluate']);
    round.finish('evaluate', evaluated({ keys: ['eu', 'us'] }, { keys: ['ap'] }));
    expect(round.requested).toEqual(['plan a["eu"]', 'plan a["us"]', 'plan b["ap"]']);
  });

  it('refuses sensitive keys without showing them', () => {
    const { decision } = planning(computed('a')).finish('evaluate', keys(['hunter2'], true));
    expect(decision).toMatchObject(failure('Invalid for_each value'));
    expect(JSON.stringify(decision)).not.toContain('hunter2');
  });
});

describe('deferral', () => {
  const FAN_OUT = echo('db') + echo('app', 'for_each = toset([component.db.value])');

  it('leaves a block with unknown keys to a second round, which reads the upstream outputs again', () => {
    const first = planning(FAN_OUT)
      .finish('plan db', planned({ value: UNKNOWN }))
      .finish('evaluate', keys(UNKNOWN));
    expect(planOf(first).plan.deferred).toMatchObject([{ component: 'component.app' }]);
    expect(applying(first).finish('apply db', applied({ value: 'eu' })).decision.outcome.kind).toBe('unfinished');

    const second = planning(FAN_OUT, { number: 2, stored: stored({ db: {} }), settled: new Set(['component.db']) });
    expect(second.spec('refresh db')).toMatchObject({ mode: 'refresh', save: false });
    second.finish('refresh db', unchanged({ value: 'fresh' }));
    expect(fileText(second.spec('evaluate').compiled, 'upstream.tf')).toContain('"fresh"');
    second.finish('evaluate', keys(['eu'])).finish('plan app["eu"]', planned());
    expect(planOf(second).schedule).toMatchObject({ steps: [{ component: 'component.app["eu"]' }], deferred: [] });
  });

  it('fails if nothing is left to apply', () => {
    const round = planning(FAN_OUT)
      .finish('plan db', unchanged({ value: UNKNOWN }))
      .finish('evaluate', keys(UNKNOWN));
    expect(round.decision).toMatchObject(failure('No progress is possible'));
  });

  it.each([
    ['an unknown', UNKNOWN, { app: 'deferred', web: 'deferred' }, 'planned'],
    ['a known', 'a', { app: 'failed', web: 'skipped' }, 'failed'],
  ])('of a module that cannot plan depends on its input: %s one', (_, value, expected, outcome) => {
    const round = planning(CHAIN + reading('web', 'app'))
      .finish('plan db', planned({ value }))
      .finish('plan app', failed('The "count" value cannot be determined until apply.'));
    expect([statuses(round), round.decision.outcome.kind]).toEqual([{ db: 'planned', ...expected }, outcome]);
  });
});

describe('failures', () => {
  it('skip the dependants, and let the other plans finish', () => {
    const round = planning(CHAIN + reading('web', 'app') + echo('alone')).finish('plan db', failed());
    expect([round.requested, round.decision.outcome.kind]).toEqual([[], 'pending']);
    round.finish('plan alone', planned());
    expect(statuses(round)).toEqual({ db: 'failed', app: 'skipped', web: 'skipped', alone: 'planned' });
    expect(round.decision).toMatchObject(failure('Job failed'));
  });

  it('with one cause are reported once', () => {
    const round = planning(echo('a') + echo('b'))
      .finish('plan a', failed())
      .finish('plan b', failed());
    expect(round.decision.diagnostics).toHaveLength(1);
  });

  it('include a resource to replace that the plan does not create', () => {
    const replacing = () => planning(echo('app'), { replace: new Map([['component.app', ['terraform_data.a']]]) });
    expect(replacing().spec('plan app')).toMatchObject({ replace: ['terraform_data.a'] });
    expect(replacing().finish('plan app', planned()).decision.outcome.kind).toBe('planned');
    expect(replacing().finish('plan app', unchanged()).decision).toMatchObject(failure('Nothing to replace'));
  });
});

describe('a component that is no longer declared', () => {
  const removed = (...lines: string[]) => block('removed', 'from = component.old', 'source = "./echo"', ...lines);
  const destruction = planned({}, { resources: [change('delete')] });

  it('is an error while it has resources', () => {
    const round = planning(echo('app'), { stored: stored({ old: {} }) }).finish('plan app', planned());
    expect(round.decision).toMatchObject(failure('Unclaimed component instance'));
  });

  it('is dropped without a job if it has none', () => {
    const round = planning(echo('app'), { stored: stored({ old: { resources: 0 } }) }).finish('plan app', unchanged());
    expect(planOf(round).schedule.steps).toMatchObject([
      { action: 'keep' },
      { component: 'component.old', action: 'drop' },
    ]);
  });

  it.each([
    ['destroy', ''],
    ['forget', block('lifecycle', 'destroy = false')],
  ])('is planned in mode %s by its removed block', (mode, lifecycle) => {
    const round = planning(removed(lifecycle), { stored: stored({ old: {} }) });
    expect(round.spec('plan old')).toMatchObject({ mode });
    expect(planOf(round.finish('plan old', destruction)).plan.components).toMatchObject([{ mode }]);
  });

  it('is destroyed after its former dependant is updated, and before its dependency is', () => {
    const instances = stored({
      db: {},
      old: { dependencies: ['component.db'] },
      app: { dependencies: ['component.old'] },
    });
    const round = planning(echo('db') + echo('app') + removed(), { stored: instances });
    round.finish('plan db', planned()).finish('plan app', planned()).finish('plan old', destruction);
    const apply = applying(round);
    expect(apply.requested).toEqual(['apply app']);
    expect(apply.finish('apply app', applied()).requested).toEqual(['apply old']);
    expect(apply.finish('apply old', applied()).requested).toEqual(['apply db']);
  });

  it('is kept for a later round while a deferred component uses it', () => {
    const instances = stored({ old: {}, app: { dependencies: ['component.old'] } });
    const round = planning(CHAIN + removed(), { stored: instances })
      .finish('plan db', planned({ value: UNKNOWN }))
      .finish('plan app', failed('It is known only after apply.'))
      .finish('plan old', destruction);
    expect(statuses(round)).toEqual({ db: 'planned', app: 'deferred', old: 'deferred' });
    expect(planOf(round).schedule.steps).toMatchObject([{ component: 'component.db' }]);
  });
});

describe('a destroy run', () => {
  const destroying = () =>
    planning(runOf(CHAIN, undefined, { destroy: true }), {
      stored: stored({ db: {}, app: { dependencies: ['component.db'] } }),
    });

  it('plans with the current outputs, and destroys dependants first', () => {
    const round = destroying().finish('refresh db', unchanged({ value: 'current' }));
    expect(round.spec('plan app')).toMatchObject({ mode: 'destroy' });
    expect(fileText(round.spec('plan app').compiled, 'upstream.tf')).toContain('"current"');
    const apply = applying(round.finish('plan db', planned()).finish('plan app', planned()));
    expect(apply.requested).toEqual(['apply app']);
    expect(apply.finish('apply app', applied()).requested).toEqual(['apply db']);
  });

  it('falls back on the stored outputs of a component that cannot be refreshed', () => {
    const round = destroying().finish('refresh db', failed());
    expect(fileText(round.spec('plan app').compiled, 'upstream.tf')).toContain('"stored"');
  });
});

describe('stack outputs', () => {
  it('are compared with the stored ones, and a sensitive one is not shown', () => {
    const round = planning(echo('db') + output('url', 'component.db.value'), { storedOutputs: named({ gone: 'a' }) })
      .finish('plan db', unchanged({ value: 'a' }))
      .finish('evaluate', evaluated(outputsAnswer({ url: 'hunter2' }, true)));
    const { plan, outputs } = planOf(round);
    expect(outputs).toEqual(named({ url: 'hunter2' }, true));
    expect(plan).toMatchObject({
      changed: true,
      outputs: [
        { name: 'gone', diff: { action: 'delete' } },
        { name: 'url', diff: { action: 'create' } },
      ],
    });
    expect(JSON.stringify(plan)).not.toContain('hunter2');
  });
});
