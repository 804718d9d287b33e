import { describe, expect, it } from 'vitest';
import { aftermathOf, countedChanges } from '../src/aftermath.js';
import { assessRisk } from '../src/at-risk.js';
import { fatesOf } from '../src/fates.js';
import { withoutInterruption } from '../src/interruption.js';
import { RESTORED } from '../src/run-machine.js';
import { secondsAtWork } from '../src/work-time.js';

const address = 'thing.a';
const error = (summary: string, detail = '') => ({ severity: 'error', summary, detail, resource: address }) as const;
const STOPPED = { severity: 'error', summary: 'The apply job was stopped', detail: '' } as const;
const stateOf = (...instances: object[]) => ({ resources: [{ mode: 'managed', type: 'thing', name: 'a', instances }] });
const OLD = { attributes: { id: 'old' } };
const NEW = { attributes: { id: 'new' } };
const tainted = (instance: object) => ({ ...instance, status: 'tainted' });

/** The journal is written as "create started, create failed". */
function fateOf(actions: string, journal: string, before: object[], after: object[], { deposed, ...more }: any = {}) {
  const apply = {
    component: 'component.a',
    planned: [{ address, mode: 'managed', actions: actions.split(','), deposed }],
    journal: journal
      .split(', ')
      .filter(Boolean)
      .map((entry) => entry.split(' '))
      .map(([action, step]) => ({ address, action, step })),
    journalIsWhole: true,
    before: stateOf(...before),
    after: stateOf(...after),
    ...more,
  };
  const [fate] = fatesOf(apply, assessRisk(apply).atRisk);
  return fate ? [fate.outcome, fate.note].filter(Boolean).join(': ') : 'not_begun';
}

describe('the fate of a change', () => {
  const FAILED = 'create started, create failed';
  const DELETED = 'delete started, delete finished';
  const lost = { journalIsWhole: false };
  const deposed = { ...OLD, deposed: 'k' };
  it.each<[string, ...Parameters<typeof fateOf>]>([
    ['done', 'create', 'create started, create finished', [], [NEW]],
    ['not_begun', 'create', '', [], []],
    ['tainted', 'create', FAILED, [], [tainted(NEW)]],
    ['failed', 'create', FAILED, [], [], { diagnostics: [error('Denied')] }],
    ['failed', 'create', FAILED, [], [], { diagnostics: [error('Denied'), STOPPED] }],
    ['interrupted', 'create', FAILED, [], [], { diagnostics: [error('Request cancelled'), STOPPED] }],
    ['interrupted', 'update', 'update started', [OLD], [OLD]],
    ['not_begun', 'delete,create', '', [tainted(OLD)], [tainted(OLD)]],
    ['failed', 'delete,create', 'delete started, delete failed', [tainted(OLD)], [tainted(OLD)]],
    ['interrupted: The old one was destroyed.', 'delete,create', DELETED, [OLD], []],
    ['failed: The old one was destroyed.', 'delete,create', `${DELETED}, ${FAILED}`, [OLD], []],
    ['done', 'forget', '', [OLD], []],
    ['not_begun', 'forget', '', [OLD], [OLD]],
    ['done', 'delete', DELETED, [NEW, deposed], [NEW], { deposed: 'k' }],
    ['not_begun', 'delete', DELETED, [NEW, deposed], [deposed], { deposed: 'k' }],
    ['unknown', 'create', '', [], [], lost],
    ['done', 'create', 'create started', [], [NEW], lost],
    ['tainted', 'create', '', [], [tainted(NEW)], lost],
  ])('is "%s" for %s after "%s" (%#)', (expected, ...facts) => {
    expect(fateOf(...facts)).toBe(expected);
  });
});

it("drops only a stop's own errors, and none if the job was not stopped", () => {
  const killed = error('local-exec provisioner error', "Error running command 'sleep 9': signal: killed.");
  expect(withoutInterruption([error('execution halted'), killed, error('Denied'), STOPPED])).toEqual([error('Denied')]);
  expect(withoutInterruption([killed])).toBeUndefined();
});

describe("a run's aftermath", () => {
  const plan = (round: number, ...components: string[]): any => ({
    round,
    components: components.map((component) => ({ component, resources: [{ address, actions: ['create'] }] })),
  });
  const of = (facts: object, applies: any[] = [], plans = [plan(1, 'a')]) => {
    const run = { id: 'run-1', operation: 'apply', status: 'failed', reason: null, rounds: 1, atRisk: [], ...facts };
    return aftermathOf(run as any, countedChanges(plans, applies), applies);
  };

  it('counts a plan that was dropped and made again once', () => {
    const applies = [{ round: 1, component: 'a', status: 'succeeded' }];
    expect(of({ status: 'stale', rounds: 2 }, applies, [plan(1, 'a', 'b'), plan(2, 'b')])!.resources).toMatchObject([
      { round: 2, component: 'b', outcome: 'not_begun' },
      { round: 1, component: 'a', outcome: 'done' },
    ]);
  });

  it('gives the id of what the state lacks', () => {
    const applies = [{ round: 1, component: 'a', status: 'lost', fates: [{ address, outcome: 'done' }] }];
    const atRisk = [{ component: 'a', address, step: 'finished', id: 'i-1' }];
    expect(of({ atRisk }, applies)!.resources).toMatchObject([{ note: 'The state did not record this (id i-1).' }]);
  });

  it('puts what a hold names first, and warns that a retry lacks import blocks', () => {
    const applies = [{ round: 1, component: 'b', status: 'failed', fates: [{ address, outcome: 'done' }] }];
    const atRisk = [{ component: 'b', address, step: 'finished', id: 'i-1' }];
    const { resources, nextSteps } = of({ atRisk, hold: { atRisk } }, applies, [plan(1, 'a', 'b')])!;
    expect(resources[0]).toMatchObject({ component: 'b', note: 'The state does not record this: see the hold.' });
    expect(nextSteps[1]!.text).toContain('import blocks');
  });

  it('claims nothing after a restore, or of a job that an earlier release stored', () => {
    expect(of({ status: 'cancelled', reason: RESTORED })!.resources).toMatchObject([{ outcome: 'unknown' }]);
    expect(of({}, [{ round: 1, component: 'a', status: 'failed' }])!.resources).toMatchObject([{ outcome: 'unknown' }]);
  });

  it('advises no retry of a superseded run, and is not given for a plan or a first discard', () => {
    expect(of({ status: 'cancelled' })!.nextSteps).toEqual([]);
    expect([of({ operation: 'plan' }), of({ status: 'discarded' })]).toEqual([undefined, undefined]);
  });
});

it('counts the time in which several jobs ran once', () => {
  const job = (from: number, to: number) => ({ startedAt: new Date(from * 1000), finishedAt: new Date(to * 1000) });
  expect(
    secondsAtWork([job(100, 102), job(0, 5), job(1, 2), job(4, 6), { startedAt: null, finishedAt: new Date() }]),
  ).toBe(8);
});
