import { expect, it } from 'vitest';
import {
  applied,
  applying,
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
  reading,
  statuses,
  unchanged,
  UNKNOWN,
} from './support.js';

const CHAIN = echo('db') + reading('app', 'db');

const applyingChain = (value: unknown) =>
  applying(planning(CHAIN).finish('plan db', planned({ value })).finish('plan app', planned()));

function applyingThree() {
  const round = planning(echo('alone') + CHAIN).finish('plan db', planned({ value: 'a' }));
  return applying(round.finish('plan app', planned()).finish('plan alone', planned()));
}

it('applies independent components at once, and a dependant after its upstream component', () => {
  const round = applyingThree();
  expect(round.requested).toEqual(['apply db', 'apply alone']);
  expect(statuses(round)).toEqual({ alone: 'applying', db: 'applying', app: 'planned' });
  expect(round.finish('apply db', applied({ value: 'a' })).requested).toEqual(['apply app']);
  expect(round.finish('apply app', applied()).decision.outcome.kind).toBe('pending');
  expect(round.finish('apply alone', applied()).decision.outcome).toEqual({ kind: 'applied', outputs: [] });
});

it('needs no job for an unchanged component', () => {
  const round = applying(
    planning(CHAIN)
      .finish('plan db', unchanged({ value: 'a' }))
      .finish('plan app', planned()),
  );
  expect(round.requested).toEqual(['apply app']);
  expect(round.decision.done).toMatchObject([{ component: 'component.db', action: 'keep' }]);
});

it('skips only the dependants of a failed apply', () => {
  const round = applyingThree().finish('apply db', failed());
  expect([round.requested, round.decision.outcome.kind]).toEqual([[], 'pending']);
  round.finish('apply alone', applied());
  expect(statuses(round)).toEqual({ alone: 'applied', db: 'failed', app: 'skipped' });
  expect(round.decision).toMatchObject({ ...failure('Job failed'), done: [{ component: 'component.alone' }] });
});

it('gives an apply the values that were unknown, beside the root module that was planned', () => {
  const round = applyingChain(UNKNOWN).finish('apply db', applied(named({ value: 'hunter2' }, true)));
  const { rootModule } = round.jobs.get('plan component.app')!.spec.compiled;
  expect(round.spec('apply app')).toMatchObject({
    lateValues: '${["hunter2"]}',
    compiled: { rootModule, secrets: ['hunter2'] },
  });
});

it.each([
  ['a string', 'planned', 'applied'],
  ['the known part of an object', { id: UNKNOWN, name: 'planned' }, { id: 'i-1', name: 'applied' }],
  ['the length of a tuple', [UNKNOWN], ['a', 'b']],
])('defers a dependant if %s differs from the plan', (_, before, after) => {
  const round = applyingChain(before).finish('apply db', applied({ value: after }));
  expect([round.requested, round.decision.outcome.kind]).toEqual([[], 'unfinished']);
  expect(statuses(round)).toEqual({ db: 'applied', app: 'deferred' });
});

it('defers the instances whose keys came from an output that differs from the plan', () => {
  const round = planning(echo('db') + echo('app', 'for_each = toset([component.db.value])'))
    .finish('plan db', planned({ value: 'eu' }))
    .finish('evaluate', evaluated({ keys: ['eu'] }))
    .finish('plan app["eu"]', planned());
  const apply = applying(round).finish('apply db', applied({ value: 'us' }));
  expect(statuses(apply)).toEqual({ db: 'applied', 'app["eu"]': 'deferred' });
});

function applyingOutput(value: unknown) {
  const round = planning(echo('db') + output('url', 'component.db.value')).finish('plan db', planned({ value }));
  round.finish('evaluate', evaluated(outputsAnswer({ url: value })));
  return applying(round).finish('apply db', applied({ value: 'real' }));
}

it('keeps stack outputs that came out as planned', () => {
  expect(applyingOutput('real').decision.outcome).toEqual({ kind: 'applied', outputs: named({ url: 'real' }) });
});

it.each([UNKNOWN, 'other'])('evaluates stack outputs again that were planned as %s', (value) => {
  const round = applyingOutput(value);
  expect(fileText(round.spec('evaluate').compiled, 'upstream.tf')).toContain('upstream_0 = "real"');
  round.finish('evaluate', evaluated(outputsAnswer({ url: 'real' })));
  expect(round.decision.outcome).toEqual({ kind: 'applied', outputs: named({ url: 'real' }) });
});

it('fails on a stack output that is still unknown after the apply', () => {
  const round = applyingOutput(UNKNOWN).finish('evaluate', evaluated(outputsAnswer({ url: UNKNOWN })));
  expect(round.decision).toMatchObject(failure('Output is never known'));
});

it('gives plans the time of the run, and applies the time of its apply', () => {
  const round = planning(echo('app', 'inputs = { value = [plantimestamp(), timestamp()] }'));
  expect(fileText(round.spec('plan app').compiled, 'main.tf')).toContain('["2030-01-01T00:00:00Z", stackd_time]');
  expect(applying(round.finish('plan app', planned())).spec('apply app')).toMatchObject({
    lateValues: expect.stringContaining('2030-01-02T00:00:00Z'),
  });
});
