import { expect, it } from 'vitest';
import { pushRound } from '#planner';
import {
  echo,
  evaluated,
  failed,
  failure,
  named,
  output,
  outputsAnswer,
  planned,
  planOf,
  reading,
  Round,
  roundInput,
  runOf,
  unchanged,
} from './support.js';

const STACK = echo('db') + reading('app', 'db') + output('url', 'component.db.value');

function pushing(name: string, blocks: string[] = []) {
  const [run, push] = [runOf(STACK), { component: `component.${name}`, providers: [], blocks }];
  return new Round((jobs) => pushRound(run, roundInput(jobs), push));
}

it('plans the upstream components without saving them, and stores only the pushed one', () => {
  const round = pushing('app');
  expect(round.spec('plan db')).toMatchObject({ mode: 'normal', save: false });
  expect(round.finish('plan db', planned({ value: 'a' })).spec('plan app')).toMatchObject({ mode: 'adopt' });
  const { schedule } = planOf(round.finish('plan app', unchanged()));
  expect(schedule.steps).toEqual([
    { component: 'component.app', action: 'keep', after: [], dependencies: ['component.db'] },
  ]);
  expect(schedule.outputs).toBeUndefined();
});

it('computes the stack outputs once every component that they read has a state', () => {
  const round = pushing('db').finish('plan db', unchanged({ value: 'a' }));
  round.finish('evaluate', evaluated(outputsAnswer({ url: 'a' })));
  expect(planOf(round).schedule.outputs).toEqual(named({ url: 'a' }));
});

it('refuses an instance that the configuration does not declare', () => {
  expect(pushing('db["eu"]').decision).toMatchObject(failure('Unknown component instance'));
});

it('warns of resources that the module lacks', () => {
  expect(pushing('db', ['aws_vpc.main']).decision.diagnostics).toMatchObject([
    { severity: 'warning', detail: expect.stringContaining('aws_vpc.main') },
  ]);
});

it('reports the cause if an upstream component cannot be planned', () => {
  expect(pushing('app').finish('plan db', failed()).decision).toMatchObject({
    outcome: { kind: 'failed' },
    diagnostics: [{ summary: 'Job failed' }, { summary: 'Cannot adopt the state' }],
  });
});
