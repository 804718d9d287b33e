import { describe, expect, it } from 'vitest';
import { obstacleToPlanning } from '../src/admission.js';
import { refuseIfSpeculative } from '../src/approval.js';
import type { Rollout } from '../src/facts.js';
import { ALL_RUN_KINDS, kindRequested, type RunKind } from '../src/kinds.js';
import { decide } from '../src/run-machine.js';
import { CLEAR, HOLD, LOCK, runWith } from './support.js';

type Situation = Parameters<typeof runWith>[0];

describe('who approves a plan with changes', () => {
  const separate = { stack: { separateApprover: true } };
  const statusAfter = (situation: Situation, rulesPass: boolean) =>
    decide(runWith(situation), { type: 'plan', changed: true, rules: { approved: rulesPass } }).status;

  it.each<[RunKind, inAdvance: boolean, byRules: boolean]>([
    ['apply', true, true],
    ['rollback', true, true],
    ['destroy', true, false],
    ['refresh', true, false],
    ['retire', false, false],
    ['destroy_retire', false, false],
  ])('%s: its request may (%s), rules may (%s), and neither under a separate approver', (kind, inAdvance, byRules) => {
    expect(statusAfter({ kind }, false)).toBe('awaiting_approval');
    expect(statusAfter({ kind, autoApprove: true }, false) === 'approved').toBe(inAdvance);
    expect(statusAfter({ kind }, true) === 'approved').toBe(byRules);
    expect(statusAfter({ kind, autoApprove: true, ...separate }, true)).toBe('awaiting_approval');
    expect(decide(runWith({ kind, ...separate }), { type: 'plan', changed: false }).status).toBe('approved');
  });

  it.each<[Situation, object, string]>([
    [separate, { actor: 'author' }, 'author started this run'],
    [separate, { actor: 'uploader' }, 'uploader uploaded its configuration'],
    [{ deployment: { lock: LOCK } }, {}, 'is locked by token:ops'],
    [{}, { hold: HOLD }, 'is on hold'],
    [{}, { wasApproved: true }, 'is applied only once'],
    [{ round: 2 }, { round: 1 }, 'awaiting approval of round 2, not 1'],
    [{ status: 'applied' }, {}, 'is not awaiting approval (status: applied)'],
  ])('a person is refused in %j, given %j', (situation, word, message) => {
    const run = runWith({ status: 'awaiting_approval', ...situation });
    expect(() => decide(run, { type: 'approve', actor: 'approver', wasApproved: false, ...word })).toThrow(message);
  });

  it('nobody, if the configuration is speculative', () => {
    const isRefused = (kind: RunKind) => {
      try {
        return refuseIfSpeculative(kind, { id: 'config-1', author: 'stranger', speculative: true });
      } catch {
        return true;
      }
    };
    expect(ALL_RUN_KINDS.filter((kind) => !isRefused(kind))).toEqual(['plan', 'plan_refresh', 'plan_retire', 'drift']);
  });
});

describe('an approval is withdrawn', () => {
  const restored = { deployment: { restored: true } };
  it.each<[Situation, approver: string | null, creations: string[], status: string]>([
    [{ wasAtRisk: ['a'] }, 'approver', ['a'], 'awaiting_approval'],
    [{ wasAtRisk: ['a'] }, null, ['b'], 'applying'],
    [restored, null, ['a'], 'awaiting_approval'],
    [restored, null, [], 'applying'],
    [restored, 'author', ['a'], 'applying'],
    [{ ...restored, origin: 'commit' }, 'author', ['a'], 'awaiting_approval'],
  ])('in %j, when %s approved the creation of %j: %s', (situation, approver, creations, status) => {
    const run = runWith({ status: 'approved', ...situation });
    expect(decide(run, { type: 'admit', facts: CLEAR, approved: { approver, creations } }).status).toBe(status);
  });
});

describe('a queued run', () => {
  const behind = (kind: RunKind) => ({ earlier: [{ id: 'run-1', kind }] });
  const rollout = (status: string, eagerPlan = false) => ({
    rollout: { group: 'all', failureTolerance: 0, eagerPlan, others: [{ id: 'run-4', status, round: 1 }] } as Rollout,
  });

  it.each<[Situation, object, RegExp | undefined]>([
    [{}, behind('plan'), /wait Waiting for run run-1, which was started earlier/],
    [{ speculative: true, kind: 'plan' }, behind('apply'), undefined],
    [{ kind: 'plan' }, { ...behind('apply'), hold: HOLD }, undefined],
    [{ kind: 'plan' }, { ...behind('push'), hold: HOLD }, /started earlier/],
    [{ kind: 'plan', deployment: { lock: LOCK } }, behind('push'), undefined],
    [{ kind: 'push' }, { hold: HOLD }, undefined],
    [{ kind: 'push', deployment: { lock: LOCK } }, {}, /wait .* is locked/],
    [{}, { hold: HOLD }, /wait .* is on hold/],
    [{ kind: 'plan', deployment: { activeRunId: 'run-1' } }, {}, /which is changing this deployment/],
    [{ kind: 'drift', deployment: { configurationId: 'config-2' } }, {}, /abandon Another configuration/],
    [{ origin: 'upstream', deployment: { configurationId: null } }, {}, /outdated/],
    [{ origin: 'upstream', deployment: { partialRunId: 'run-1' } }, {}, /abandon This run would undo run run-1/],
    [{}, rollout('planning'), /wait Waiting for its turn/],
    [{}, rollout('planning', true), undefined],
    [{}, rollout('failed', true), /abandon The rollout of group "all" stopped/],
  ])('in %j, given %j, meets %s', (situation, facts, expected) => {
    const found = obstacleToPlanning(runWith({ status: 'queued', round: 0, ...situation }), { ...CLEAR, ...facts });
    const text = typeof found === 'object' ? `${found.type} ${found.reason}` : found;
    expect(text).toEqual(expected && expect.stringMatching(expected));
  });
});

it('takes a request for one kind of run, and refuses one for two', () => {
  const request = { operation: 'plan', refreshOnly: true, replace: [] } as const;
  expect([request, { ...request, operation: 'apply' } as const].map(kindRequested)).toEqual([
    'plan_refresh',
    'refresh',
  ]);
  expect(() => kindRequested({ ...request, replace: ['a'] })).toThrow('cannot both only refresh and replace');
});
