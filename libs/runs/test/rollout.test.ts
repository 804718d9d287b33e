import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { RunStatus } from '#contracts';
import { obstacleToApplying, obstacleToPlanning } from '../src/admission.js';
import type { Dependency } from '../src/facts.js';
import { CLEAR, runWith } from './support.js';

it('begins the deployments of a group in order, within its tolerance, whichever run is looked at when', () => {
  const looks = fc.array(fc.record({ which: fc.nat(4), fails: fc.nat(3).map((draw) => draw === 0) }), {
    maxLength: 60,
    size: 'max',
  });
  const property = fc.property(fc.nat(2), fc.boolean(), looks, (failureTolerance, eagerPlan, chosen) => {
    const runs = [0, 1, 2, 3, 4].map((index) => ({
      id: `run-${index}`,
      deployment: `d${index}`,
      status: 'queued' as RunStatus,
      round: 0,
      isBlocked: false,
    }));
    const begun: number[] = [];
    const toTheEnd = Array.from({ length: 80 }, (_, turn) => ({ which: 4 - (turn % 5), fails: false }));
    for (const { which, fails } of [...chosen, ...toTheEnd]) {
      const run = runs[which]!;
      const others = runs.filter((other) => other !== run);
      const facts = { ...CLEAR, rollout: { group: 'all', failureTolerance, eagerPlan, others } };
      const own = runWith({ id: run.id, status: run.status, round: run.round });
      if (run.status === 'applying') run.status = fails ? 'failed' : 'applied';
      if (run.status !== 'queued' && run.status !== 'approved') continue;
      const obstacle: any = (run.status === 'queued' ? obstacleToPlanning : obstacleToApplying)(own, facts);
      if (obstacle?.type === 'abandon') run.status = 'cancelled';
      if (obstacle) continue;
      if (run.status === 'approved') begun.push(which);
      Object.assign(run, { status: run.status === 'queued' ? 'approved' : 'applying', round: 1 });
      expect(runs.filter(({ status }) => ['applying', 'failed'].includes(status)).length).toBeLessThanOrEqual(
        failureTolerance + 1,
      );
    }
    expect(begun).toEqual(begun.map((_, index) => index));
    expect(runs.filter(({ status }) => !['applied', 'failed', 'cancelled'].includes(status))).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

it.each<[RunStatus, boolean, object | undefined]>([
  ['planning', false, { type: 'wait', releasesDeployment: false }],
  ['awaiting_approval', false, { type: 'wait', releasesDeployment: true }],
  ['approved', true, { type: 'wait', releasesDeployment: true }],
  ['stale', false, { type: 'abandon' }],
  ['discarded', false, undefined],
])('behind a run that is %s (locked or held: %s), an approved one meets %j', (status, isBlocked, expected) => {
  const others = [{ id: 'run-4', deployment: 'dev', status, round: 1, isBlocked }];
  const run = runWith({ status: 'approved', deployment: { activeRunId: 'run-5' } });
  const rollout = { group: 'all', failureTolerance: 0, eagerPlan: true, others };
  expect(obstacleToApplying(run, { ...CLEAR, rollout })).toEqual(expected && expect.objectContaining(expected));
});

it.each<[Dependency['standing'], RunStatus | undefined, isSibling: boolean, RegExp | undefined]>([
  ['applied', undefined, false, undefined],
  ['applied', 'awaiting_approval', false, undefined],
  ['applied', 'planning', true, /^wait .* in run run-4/],
  ['applied', 'failed', true, /^abandon .* ended as failed/],
  ['applied', 'discarded', true, undefined],
  ['missing', 'applying', false, /^wait/],
  ['missing', 'stale', true, /^abandon .* retry run-4", and then "stackd run retry run-5/],
  ['missing', 'applied', true, /^abandon .* not applied all of this/],
  ['rolled-back', undefined, false, /^abandon .* rolled this configuration back/],
])(
  'a dependency that stands as %s, with a run that is %s (a sibling: %s), gives %s',
  (standing, status, isSibling, expected) => {
    const dependencies = [{ deployment: 'staging', standing, run: status && { id: 'run-4', status, isSibling } }];
    const found: any = obstacleToPlanning(runWith({ status: 'queued', round: 0 }), { ...CLEAR, dependencies });
    expect(found && `${found.type} ${found.reason}`).toEqual(expected && expect.stringMatching(expected));
  },
);
