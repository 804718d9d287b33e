import { ProblemError, type DeploymentLock } from '#contracts';
import type { Deployment } from '../database/generated/client.js';

type Lockable = Pick<Deployment, 'name' | 'lockReason' | 'lockedBy' | 'lockedAt'>;

/** The lock that a person set, as opposed to the row lock that a transaction holds. */
export function lockOf({ lockReason: reason, lockedBy, lockedAt }: Lockable): DeploymentLock | null {
  return reason && lockedBy && lockedAt ? { reason, lockedBy, lockedAt: lockedAt.toISOString() } : null;
}

export function describeLock(deployment: Lockable): string | undefined {
  const lock = lockOf(deployment);
  return lock ? `Deployment "${deployment.name}" is locked by ${lock.lockedBy}: ${lock.reason}` : undefined;
}

export function refuseIfLocked(deployment: Lockable): void {
  const locked = describeLock(deployment);
  if (locked)
    throw new ProblemError('deployment_locked', `${locked}\nTo lift the lock, use "stackd deployment unlock".`);
}
