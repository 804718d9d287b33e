import { type Hold, ProblemError } from '#contracts';
import { unmetDependency } from './dependencies.js';
import type { Obstacle } from './events.js';
import type { AdmissionFacts, DeploymentFacts, RunFacts } from './facts.js';
import { describeHold } from './holds.js';
import { RUN_KINDS, type RunKind } from './kinds.js';
import { rolloutTurn, stoppedRollout } from './rollout.js';

type Lockable = Pick<DeploymentFacts, 'name' | 'lock'>;

/** `outdated`: a run for a change upstream, whose configuration is no longer the last applied. */
export function obstacleToPlanning(run: RunFacts, facts: AdmissionFacts): Obstacle | 'outdated' | undefined {
  const waiting =
    stoppedRollout(run, facts.rollout) ??
    unmetDependency(run, facts.dependencies) ??
    lockOrHold(run, facts.hold) ??
    otherActiveRun(run) ??
    earlierRun(run, facts);
  if (waiting) return waiting;
  if (run.origin === 'upstream' && run.deployment.partialRunId) {
    const reason = `This run would undo run ${run.deployment.partialRunId}, which applied only a part. To take up the change upstream, apply the whole deployment.`;
    return { type: 'abandon', reason };
  }
  if (run.configuration.id !== run.deployment.configurationId) {
    if (run.kind === 'drift')
      return { type: 'abandon', reason: 'Another configuration was applied while this check waited.' };
    if (run.origin === 'upstream') return 'outdated';
  }
  if (facts.overtakenBy)
    return {
      type: 'abandon',
      reason: `Run ${facts.overtakenBy} was started later, and was applied while this one waited.`,
    };
  return rolloutTurn(run, facts.rollout, 'plan');
}

export function obstacleToApplying(run: RunFacts, facts: AdmissionFacts): Obstacle | undefined {
  return (
    reasonToStop(run, facts) ??
    lockOrHold(run, facts.hold) ??
    otherActiveRun(run) ??
    rolloutTurn(run, facts.rollout, 'apply')
  );
}

/** What ends a planned run, approved or not. One that has begun to apply is let finish. */
export function reasonToStop(run: RunFacts, { rollout, dependencies = [] }: AdmissionFacts): Obstacle | undefined {
  if (run.round > 1) return undefined;
  const withdrawn = dependencies.filter(({ standing }) => standing === 'rolled-back');
  return (
    stoppedRollout(run, rollout) ??
    unmetDependency(
      run,
      withdrawn.map((each) => ({ ...each, run: undefined })),
    )
  );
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
 * those that a lock or a hold keeps back, and those that stand aside. Speculative plans are not in line, since they
 * may never get a worker.
 */
function earlierRun({ speculative, deployment }: RunFacts, { earlier, hold }: AdmissionFacts): Obstacle | undefined {
  const ahead = earlier.find(({ kind }) => !whyBlocked(kind, deployment, hold));
  if (!ahead || speculative) return undefined;
  return { type: 'wait', reason: `Waiting for run ${ahead.id}, which was started earlier.` };
}
