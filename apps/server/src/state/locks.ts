import { Injectable } from '@nestjs/common';
import type { Deployment } from '#contracts';
import type { Caller } from '../access/caller.js';
import { audit } from '../audit/audit.js';
import { now } from '../database/clock.js';
import { Database } from '../database/database.js';
import { unfinishedRuns } from '../runs/run-lifecycle.js';
import { Scheduler } from '../runs/scheduler.js';
import { lockDeployment } from './deployment-lock.js';
import { DeploymentViews, type DeploymentName } from './deployment-views.js';
import { lockOf, refuseIfLocked } from './lock-status.js';

/** People lock a deployment to keep its state as it is. */
@Injectable()
export class Locks {
  constructor(
    private readonly db: Database,
    private readonly deployments: DeploymentViews,
    private readonly scheduler: Scheduler,
  ) {}

  /** Its holder may reword a lock. Nobody else may replace it unseen. */
  async lock({ actor }: Caller, name: DeploymentName, reason: string): Promise<Deployment> {
    const { id } = await this.deployments.find(name);
    await this.db.$transaction(async (tx) => {
      await lockDeployment(tx, id);
      const row = await tx.deployment.findUniqueOrThrow({ where: { id } });
      if (row.lockedBy !== actor) refuseIfLocked(row);
      if (row.lockReason === reason) return;
      await tx.deployment.updateMany({
        where: { id },
        data: { lockReason: reason, lockedBy: actor, lockedAt: now() },
      });
      const details = { deployment: name.deployment, reason };
      await audit(tx, { actor, action: 'deployment.locked', stack: name.stack, details });
    });
    return this.#changed(id, name);
  }

  async unlock({ actor }: Caller, name: DeploymentName): Promise<Deployment> {
    const { id } = await this.deployments.find(name);
    await this.db.$transaction(async (tx) => {
      await lockDeployment(tx, id);
      const lock = lockOf(await tx.deployment.findUniqueOrThrow({ where: { id } }));
      if (!lock) return;
      await tx.deployment.updateMany({ where: { id }, data: { lockReason: null, lockedBy: null, lockedAt: null } });
      const details = { deployment: name.deployment, ...lock };
      await audit(tx, { actor, action: 'deployment.unlocked', stack: name.stack, details });
    });
    return this.#changed(id, name);
  }

  async #changed(id: string, name: DeploymentName): Promise<Deployment> {
    for (const runId of await unfinishedRuns(this.db, id)) this.scheduler.wake(runId);
    return this.deployments.get(name);
  }
}
