import { now } from '../database/clock.js';
import type { Transaction } from '../database/database.js';
import type { Prisma } from '../database/generated/client.js';

/** Every job but a running apply, which must be left to store its state. */
export function cancelIdleJobs(tx: Transaction, runId: string): Promise<void> {
  return cancel(tx, { runId, OR: [{ status: 'queued' }, { status: 'running', kind: { not: 'apply' } }] });
}

export function cancelQueuedApplies(tx: Transaction, runId: string): Promise<void> {
  return cancel(tx, { runId, status: 'queued', kind: 'apply' });
}

/** Lets the run's applies that are under way end, and no further one start. */
export async function drainRun(tx: Transaction, runId: string): Promise<void> {
  // At once, since a worker could claim one before the run's next pass.
  await cancelQueuedApplies(tx, runId);
  await tx.run.updateMany({ where: { id: runId, stop: null }, data: { stop: 'drain' } });
}

async function cancel(tx: Transaction, where: Prisma.JobWhereInput): Promise<void> {
  await tx.job.updateMany({ where, data: { status: 'cancelled', finishedAt: now() } });
}
