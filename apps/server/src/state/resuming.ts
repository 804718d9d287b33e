import { Injectable } from '@nestjs/common';
import type { Deployment } from '#contracts';
import type { Caller } from '../access/caller.js';
import { Database } from '../database/database.js';
import { fullAddress } from '../holds/hold-text.js';
import { Holds } from '../holds/holds.js';
import { UNFINISHED_RUN, unfinishedRuns } from '../runs/run-lifecycle.js';
import { Scheduler } from '../runs/scheduler.js';
import { lockDeployment } from './deployment-lock.js';
import { type DeploymentName, DeploymentViews } from './deployment-views.js';

/** A person ends a hold, having seen to what was at risk. */
@Injectable()
export class Resuming {
  constructor(
    private readonly db: Database,
    private readonly deployments: DeploymentViews,
    private readonly holds: Holds,
    private readonly scheduler: Scheduler,
  ) {}

  async resume({ actor }: Caller, name: DeploymentName, reason: string): Promise<Deployment> {
    const { id: deploymentId } = await this.deployments.find(name);
    await this.db.$transaction(async (tx) => {
      await lockDeployment(tx, deploymentId);
      const hold = await this.holds.release(tx, deploymentId, actor, reason);
      if (!hold) return;
      // The import blocks may be in a configuration that is yet to be uploaded, and these runs would come before it.
      await tx.run.updateMany({
        where: { ...UNFINISHED_RUN, deploymentId },
        data: { wasAtRisk: { push: hold.atRisk.map(fullAddress) } },
      });
    });
    for (const runId of await unfinishedRuns(this.db, deploymentId)) this.scheduler.wake(runId);
    return this.deployments.get(name);
  }
}
