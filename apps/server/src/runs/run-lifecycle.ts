import type { RunStatus } from '#contracts';
import { now } from '../database/clock.js';
import type { Transaction } from '../database/database.js';
import { describeLock } from '../state/lock-status.js';
import type { OpenRun } from './open-run.js';

export const UNFINISHED_RUN = { finishedAt: null } as const;

export const STALE = 'The state changed after this plan was made. Start a new run.';

export async function unfinishedRuns(tx: Transaction, deploymentId: string): Promise<string[]> {
  const where = { ...UNFINISHED_RUN, deploymentId };
  return (await tx.run.findMany({ where, select: { id: true }, orderBy: { id: 'asc' } })).map(({ id }) => id);
}

/** Holds back a run that would change the state. It lets go of the deployment meanwhile, so that plans go on. */
export async function waitForUnlock(run: OpenRun): Promise<boolean> {
  const { id, operation, deployment } = run.row;
  const locked = operation === 'plan' ? undefined : describeLock(deployment);
  if (!locked) return false;
  run.explain(locked);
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
  await cancelIdleJobs(run);
  // A plan that can no longer be applied is only a liability.
  await tx.jobArtifact.deleteMany({ where: { job: { runId: row.id } } });
  if (row.pushed) await tx.run.updateMany({ where: { id: row.id }, data: { pushed: null } });
  await releaseDeployment(run);
}

/** Every job but a running apply, which must be left to store its state. */
export async function cancelIdleJobs({ tx, row }: OpenRun): Promise<void> {
  const where = { runId: row.id, OR: [{ status: 'queued' }, { status: 'running', kind: { not: 'apply' } }] };
  await tx.job.updateMany({ where, data: { status: 'cancelled', finishedAt: now() } });
}

async function setActiveRun({ tx, row }: OpenRun, activeRunId: string | null): Promise<void> {
  if (row.deployment.activeRunId === activeRunId) return;
  row.deployment.activeRunId = activeRunId;
  await tx.deployment.updateMany({ where: { id: row.deploymentId }, data: { activeRunId } });
}
