import { expect, it } from 'vitest';
import { refreshRound } from '#planner';
import {
  change,
  echo,
  failed,
  failure,
  fileText,
  named,
  output,
  planned,
  planOf,
  reading,
  Round,
  roundInput,
  runOf,
  stored,
  unchanged,
} from './support.js';

const CHAIN = echo('db') + reading('app', 'db');
const DRIFT = [change('update')];

function refreshing(purpose: 'refresh-only' | 'drift', components: string, instances: Parameters<typeof stored>[0]) {
  const [run, input] = [runOf(components), { stored: stored(instances), storedOutputs: named({ url: 'stored' }) }];
  return new Round((jobs) => refreshRound(run, roundInput(jobs, input), purpose));
}

it('refreshes a dependant with the refreshed upstream outputs, and schedules no apply', () => {
  const round = refreshing('refresh-only', CHAIN, { db: {}, app: {} });
  expect(round.requested).toEqual(['plan db']);
  round.finish('plan db', unchanged({ value: 'fresh' }));
  expect(round.spec('plan app')).toMatchObject({ mode: 'refresh-only' });
  expect(fileText(round.spec('plan app').compiled, 'upstream.tf')).toContain('"fresh"');
  expect(planOf(round.finish('plan app', planned())).schedule.steps).toMatchObject([
    { action: 'keep' },
    { action: 'keep' },
  ]);
});

it('keeps the stack outputs if they read a component that was never applied', () => {
  const round = refreshing('refresh-only', CHAIN + output('url', 'component.app.value'), { db: {} });
  expect(planOf(round.finish('plan db', unchanged())).outputs).toEqual(named({ url: 'stored' }));
  expect(round.decision.diagnostics).toMatchObject([{ summary: "The stack's outputs stay as they are" }]);
});

it('fails for a component whose inputs need an apply', () => {
  expect(refreshing('refresh-only', CHAIN, { app: {} }).decision).toMatchObject(failure('Cannot refresh component'));
});

it('warns of a stored component that the configuration lacks', () => {
  expect(refreshing('drift', CHAIN, { old: {} }).decision).toMatchObject({
    outcome: { kind: 'planned' },
    diagnostics: [{ summary: 'Component not refreshed', component: 'component.old' }],
  });
});

it.each([
  [DRIFT, true],
  [[], false],
])('counts only drift as a change in a drift check (%#)', (drift, changed) => {
  const round = refreshing('drift', CHAIN, { db: {}, app: { resources: 0 } });
  round.finish('plan db', planned({}, { drift, resources: [change('create')] }));
  expect(planOf(round).plan).toMatchObject({ changed, counts: { add: 0 }, components: [{ drift, resources: [] }] });
});

it('falls back on a normal plan only in a drift check', () => {
  const round = refreshing('drift', CHAIN, { db: {} }).finish('plan db', failed());
  expect(round.spec('refresh db')).toMatchObject({ mode: 'normal' });
  expect(planOf(round.finish('refresh db', planned({}, { drift: DRIFT }))).plan.changed).toBe(true);
  expect(refreshing('refresh-only', CHAIN, { db: {} }).finish('plan db', failed()).decision).toMatchObject(
    failure('Job failed'),
  );
});
