import type { RunStatus } from '#contracts';
import type { Transaction } from '../database/database.js';
import { describeHold } from '../holds/hold-text.js';
import type { Holds } from '../holds/holds.js';
import { cancelIdleJobs } from '../jobs/cancel-jobs.js';
import { describeLock } from '../state/lock-status.js';
import type { OpenRun } from './open-run.js';

export const UNFINISHED_RUN = { finishedAt: null } as const;

export const STALE = 'The state changed after this plan was made. Start a new run.';

export async function unfinishedRuns(tx: Transaction, deploymentId: string): Promise<string[]> {
  const where = { ...UNFINISHED_RUN, deploymentId };
  return (await tx.run.findMany({ where, select: { id: true }, orderBy: { id: 'asc' } })).map(({ id }) => id);
}

/**
 * Keeps back a run that would change the state, while the deployment is locked or on hold. It lets go of the deployment
 * meanwhile, so that plans go on. A pushed state passes a hold, since it is one way to mend it.
 */
export async function waitForLockOrHold(run: OpenRun, holds: Holds): Promise<boolean> {
  const { id, operation, mode, deployment } = run.row;
  if (operation === 'plan') return false;
  const hold = mode === 'push' ? undefined : await holds.of(run.tx, deployment.id);
  const reason = hold ? describeHold(deployment.name, hold) : describeLock(deployment);
  if (!reason) return false;
  run.explain(reason);
  if (deployment.activeRunId === id) await releaseDeployment(run);
  return true;
}

/** Makes this the only run that may change the deployment's state. False, with the reason told, if another is. */
export async function takeDeployment(run: OpenRun): Promise<boolean> {
  if (!waitForDeployment(run)) await setActiveRun(run, run.row.id);
  return run.row.deployment.activeRunId === run.row.id;
}

export function waitForDeployment(run: OpenRun): boolean {
  const { activeRunId } = run.row.deployment;
  const taken = activeRunId !== null && activeRunId !== run.row.id;
  if (taken) run.explain(`Waiting for run ${activeRunId}, which is changing this deployment.`);
  return taken;
}

/** Also wakes the runs that may have waited for this one, or that it has made stale. */
export async function releaseDeployment(run: OpenRun): Promise<void> {
  const { id, deploymentId, rollout, deployment } = run.row;
  if (deployment.activeRunId === id) await setActiveRun(run, null);
  const where = { ...UNFINISHED_RUN, id: { not: id }, OR: [{ deploymentId }, ...(rollout ? [{ rollout }] : [])] };
  for (const other of await run.tx.run.findMany({ where, select: { id: true }, orderBy: { id: 'asc' } }))
    run.runsToWake.add(other.id);
}

export async function finish(run: OpenRun, status: RunStatus, reason: string | null = null): Promise<void> {
  const { tx, row } = run;
  const unfinished = ['waiting', 'planning', 'applying', ...(row.status === 'applying' ? ['planned'] : [])];
  run.show(
    run.report.components.map((each) => (unfinished.includes(each.status) ? { ...each, status: 'skipped' } : each)),
  );
  run.moveTo(status, reason);
  await cancelIdleJobs(tx, row.id);
  // A plan that can no longer be applied is only a liability.
  await tx.jobArtifact.deleteMany({ where: { job: { runId: row.id } } });
  if (row.pushed) await tx.run.updateMany({ where: { id: row.id }, data: { pushed: null } });
  await releaseDeployment(run);
}

async function setActiveRun({ tx, row }: OpenRun, activeRunId: string | null): Promise<void> {
  if (row.deployment.activeRunId === activeRunId) return;
  row.deployment.activeRunId = activeRunId;
  await tx.deployment.updateMany({ where: { id: row.deploymentId }, data: { activeRunId } });
}
