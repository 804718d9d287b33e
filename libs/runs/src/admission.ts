import { type Hold, isFinal, ProblemError } from '#contracts';
import type { EventOf } from './events.js';
import type { AdmissionFacts, DeploymentFacts, Rollout, RunFacts } from './facts.js';
import { describeHold } from './holds.js';
import { RUN_KINDS, type RunKind } from './kinds.js';

/** Why a run may not go on: for now, or for good. */
export type Obstacle = EventOf<'wait' | 'abandon'>;

type Lockable = Pick<DeploymentFacts, 'name' | 'lock'>;

/** `outdated`: a run for a change upstream, whose configuration is no longer the last applied. */
export function obstacleToPlanning(run: RunFacts, facts: AdmissionFacts): Obstacle | 'outdated' | undefined {
  const waiting = lockOrHold(run, facts.hold) ?? otherActiveRun(run) ?? earlierRun(run, facts);
  if (waiting) return waiting;
  if (run.configuration.id !== run.deployment.configurationId) {
    if (run.kind === 'drift')
      return { type: 'abandon', reason: 'Another configuration was applied while this check waited.' };
    if (run.origin === 'upstream') return 'outdated';
  }
  return failedRollout(run, facts.rollout) ?? rolloutTurn(run, facts.rollout, 'plan');
}

export function obstacleToApplying(run: RunFacts, { hold, rollout }: AdmissionFacts): Obstacle | undefined {
  return (
    lockOrHold(run, hold) ?? otherActiveRun(run) ?? failedRollout(run, rollout) ?? rolloutTurn(run, rollout, 'apply')
  );
}

/** A run that has begun to apply is let finish. */
export function failedRollout({ round }: RunFacts, rollout: Rollout | undefined): Obstacle | undefined {
  if (!rollout || round > 1) return undefined;
  const { group, failureTolerance } = rollout;
  const failed = countOf(rollout, ({ status }) => status === 'failed');
  if (failed <= failureTolerance) return undefined;
  const reason = `The rollout of group "${group}" stopped: ${failed} failed, and it tolerates ${failureTolerance}.`;
  return { type: 'abandon', reason };
}

export function describeLock({ name, lock }: Lockable): string | undefined {
  return lock ? `Deployment "${name}" is locked by ${lock.lockedBy}: ${lock.reason}` : undefined;
}

export function refuseIfLocked(deployment: Lockable): void {
  const locked = describeLock(deployment);
  if (locked)
    throw new ProblemError('deployment_locked', `${locked}\nTo lift the lock, use "stackd deployment unlock".`);
}

export function refuseIfHeld(deployment: string, hold: Hold | undefined): void {
  if (!hold) return;
  const wayOut = `See "stackd run show ${hold.runId}" for what to do.`;
  throw new ProblemError('deployment_held', `${describeHold(deployment, hold)}\n${wayOut}`);
}

function whyBlocked(kind: RunKind, deployment: Lockable, hold: Hold | undefined): string | undefined {
  const { applies, waitsForHold } = RUN_KINDS[kind];
  if (hold && waitsForHold) return describeHold(deployment.name, hold);
  return applies ? describeLock(deployment) : undefined;
}

/** The run lets go of the deployment meanwhile, so that plans go on. */
function lockOrHold({ id, kind, deployment }: RunFacts, hold: Hold | undefined): Obstacle | undefined {
  const reason = whyBlocked(kind, deployment, hold);
  return reason ? { type: 'wait', reason, releasesDeployment: deployment.activeRunId === id } : undefined;
}

function otherActiveRun({ id, deployment: { activeRunId } }: RunFacts): Obstacle | undefined {
  if (activeRunId === null || activeRunId === id) return undefined;
  return { type: 'wait', reason: `Waiting for run ${activeRunId}, which is changing this deployment.` };
}

/**
 * Runs start in the order in which they were asked for, or an older configuration could be applied last. They pass
 * those that a lock or a hold keeps back. Speculative plans are not in line, since they may never get a worker.
 */
function earlierRun({ speculative, deployment }: RunFacts, { earlier, hold }: AdmissionFacts): Obstacle | undefined {
  const ahead = earlier.find(({ kind }) => !whyBlocked(kind, deployment, hold));
  if (!ahead || speculative) return undefined;
  return { type: 'wait', reason: `Waiting for run ${ahead.id}, which was started earlier.` };
}

/** No more of a group go at once than could still fail before its rollout stops. */
function rolloutTurn({ round }: RunFacts, rollout: Rollout | undefined, stage: 'plan' | 'apply'): Obstacle | undefined {
  if (!rollout || round > 1) return undefined;
  const limitedStage = rollout.eagerPlan ? 'apply' : 'plan';
  if (stage !== limitedStage) return undefined;
  const mayFail = countOf(rollout, ({ status, round: theirs }) => {
    if (isFinal(status)) return status === 'failed';
    return rollout.eagerPlan ? status === 'applying' || theirs > 1 : status !== 'queued';
  });
  if (mayFail <= rollout.failureTolerance) return undefined;
  return { type: 'wait', reason: `Waiting for its turn in group "${rollout.group}".` };
}

function countOf({ others }: Rollout, matches: (other: Rollout['others'][number]) => boolean): number {
  return others.filter(matches).reduce((sum, { count }) => sum + count, 0);
}
