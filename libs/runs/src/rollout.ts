import { isFinal } from '#contracts';
import type { Obstacle } from './events.js';
import type { Rollout, RolloutMember, RunFacts } from './facts.js';

export function stoppedRollout(run: RunFacts, rollout: Rollout | undefined): Obstacle | undefined {
  if (!rollout) return undefined;
  const { group, failureTolerance, others } = rollout;
  const failed = others.filter((other) => hasFailed(other, run));
  if (failed.length <= failureTolerance) return undefined;
  const last = failed.at(-1);
  const reason =
    `The rollout of group "${group}" stopped: ${failed.length} failed, and it tolerates ${failureTolerance}. ` +
    `See run ${last?.id} of deployment "${last?.deployment}". To go on here all the same: stackd run retry ${run.id}`;
  return { type: 'abandon', reason };
}

/** Each begins after those declared before it, and no more go at once than could still fail before the rollout stops. */
export function rolloutTurn(
  run: RunFacts,
  rollout: Rollout | undefined,
  stage: 'plan' | 'apply',
): Obstacle | undefined {
  if (!rollout || run.round > 1 || (stage === 'plan' && rollout.eagerPlan)) return undefined;
  const { group, failureTolerance, others } = rollout;
  const hasBegun = ({ status, round }: RolloutMember): boolean =>
    stage === 'plan' ? status !== 'queued' : status === 'applying' || round > 1;
  const unfinished = others.filter(({ status }) => !isFinal(status));
  const underWay = unfinished.filter(hasBegun);
  const isFull = underWay.length + others.filter((other) => hasFailed(other, run)).length > failureTolerance;
  const ahead = unfinished.filter((other) => (hasBegun(other) ? isFull : other.id < run.id));
  const [first] = ahead;
  if (!first) return undefined;

  // A person can take days, and this deployment's other runs must not wait as long.
  const needsPerson = ahead.some(
    ({ status, isBlocked }) => status === 'awaiting_approval' || (isBlocked && status !== 'applying'),
  );
  return {
    type: 'wait',
    reason: `Waiting for its turn in group "${group}", after run ${first.id} of deployment "${first.deployment}".`,
    standsAside: needsPerson && stage === 'plan',
    releasesDeployment: needsPerson && run.deployment.activeRunId === run.id,
  };
}

/** Nobody chose to skip a deployment whose plan went stale, so those after it do not go first in its place. */
function hasFailed({ id, status }: RolloutMember, run: RunFacts): boolean {
  return status === 'failed' || (status === 'stale' && id < run.id);
}
