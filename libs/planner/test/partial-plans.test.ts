import { expect, it } from 'vitest';
import type { JobResult } from '#contracts';
import { checkApproval, refreshRound } from '#planner';
import {
  applied,
  applying,
  block,
  change,
  deployment,
  echo,
  failed,
  failure,
  fileText,
  output,
  planned,
  planning,
  planOf,
  reading,
  Round,
  roundInput,
  runOf,
  statuses,
  stored,
  unchanged,
} from './support.js';

const resources = ['a.x', 'a.y'].map((address) => ({ address, reason: 'it is late' }));
const deferral = { reason: 'some of it is late', resources };
const deferring = (result: JobResult) => ({ ...result, deferral }) as JobResult;

const CHAIN = echo('db') + reading('app', 'db') + output('url', 'component.db.value');
const partly = (input = {}) => planning(CHAIN, input).finish('plan db', deferring(planned()));

it('applies the part that was planned, and defers the dependants and the outputs', () => {
  const round = partly();
  expect(statuses(round)).toEqual({ db: 'planned', app: 'deferred' });
  expect(planOf(round)).toMatchObject({
    outputs: undefined,
    schedule: { steps: [{ component: 'component.db', action: 'apply' }] },
    plan: { changed: true, deferred: [{ component: 'component.db', resources }, { component: 'component.app' }] },
  });
});

it('leaves a partly applied component to be planned again', () => {
  const round = applying(partly());
  expect([statuses(round).db, round.spec('apply db')]).toMatchObject(['applying', { partial: true }]);
  round.finish('apply db', applied());
  expect(statuses(round).db).toBe('deferred');
  expect(round.decision).toMatchObject({ done: [], outcome: { kind: 'unfinished' } });
});

it('shows a partial apply that failed as failed', () => {
  const round = applying(partly()).finish('apply db', failed());
  expect([statuses(round).db, round.decision.outcome.kind]).toEqual(['failed', 'failed']);
});

it('keeps a removed component that a partly planned one used', () => {
  const removed = block('removed', 'from = component.old', 'source = "./echo"');
  const round = planning(echo('db') + removed, { stored: stored({ old: {}, db: { dependencies: ['component.old'] } }) })
    .finish('plan db', deferring(planned()))
    .finish('plan old', planned({}, { resources: [change('delete')] }));
  expect(statuses(round)).toEqual({ db: 'planned', old: 'deferred' });
});

it('names the deferred resources when nothing can be applied', () => {
  const { decision } = planning(CHAIN).finish('plan db', deferring(unchanged()));
  expect(decision).toMatchObject(failure('No progress is possible'));
  expect(decision.diagnostics[0]!.detail).toContain('a.y: it is late.');
});

it('keeps a requested replacement for the round that plans all of the component', () => {
  const round = planning(echo('db') + reading('app', 'db'), { replace: new Map([['component.app', ['a.x']]]) })
    .finish('plan db', planned({ value: 'a' }))
    .finish('plan app', deferring(unchanged()));
  expect(planOf(round).schedule.steps).toMatchObject([{ component: 'component.db' }]);
});

it('shows the rules how many resources are deferred', () => {
  const check = block('check', 'condition = context.plan.changes.defer == 0', 'reason = "No."');
  const run = runOf(CHAIN, deployment() + block('orchestrate "auto_approve" "whole"', check));
  const { plan } = planOf(partly());
  const { compiled } = new Round((jobs) => checkApproval(run, plan, [], jobs)).spec('evaluate');
  expect(
    fileText(compiled, 'main.tf')
      .match(/(?<=\bdefer"? = )\d+/g)
      ?.sort(),
  ).toEqual(['2', '3']);
});

it('does not take a partial plan for a drift check', () => {
  const [run, input] = [runOf(echo('db')), { stored: stored({ db: {} }) }];
  const round = new Round((jobs) => refreshRound(run, roundInput(jobs, input), 'drift'));
  round.finish('plan db', failed()).finish('refresh db', deferring(planned()));
  expect(round.decision).toMatchObject(failure('Job failed'));
});
