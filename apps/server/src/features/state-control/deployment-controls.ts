import { Injectable } from '@nestjs/common';
import { fullAddress, refuseIfLocked } from '#runs';
import {
  deploymentFacts,
  type DeploymentName,
  DeploymentStore,
  Holds,
  lockOf,
} from '../../domains/deployments/index.js';
import { RunCommands } from '../../domains/execution/index.js';
import { audit, type Caller } from '../../platform/index.js';

/** People lock a deployment to keep its state as it is, and end its hold once they have seen to what was at risk. */
@Injectable()
export class DeploymentControls {
  constructor(
    private readonly deployments: DeploymentStore,
    private readonly holds: Holds,
    private readonly runs: RunCommands,
  ) {}

  /** Its holder may reword a lock. Nobody else may replace it unseen. */
  async lock({ actor }: Caller, name: DeploymentName, reason: string): Promise<void> {
    await this.runs.changeDeployment(await this.deployments.byName(name), async (tx, row) => {
      if (row.lockedBy !== actor) refuseIfLocked(deploymentFacts(row));
      if (row.lockReason === reason) return;
      await this.deployments.setLock(tx, row.id, { reason, actor });
      const details = { deployment: name.deployment, reason };
      await audit(tx, { actor, action: 'deployment.locked', stack: name.stack, details });
    });
  }

  async unlock({ actor }: Caller, name: DeploymentName): Promise<void> {
    await this.runs.changeDeployment(await this.deployments.byName(name), async (tx, row) => {
      const lock = lockOf(row);
      if (!lock) return;
      await this.deployments.setLock(tx, row.id, null);
      const details = { deployment: name.deployment, ...lock };
      await audit(tx, { actor, action: 'deployment.unlocked', stack: name.stack, details });
    });
  }

  async resume({ actor }: Caller, name: DeploymentName, reason: string): Promise<void> {
    await this.runs.changeDeployment(await this.deployments.byName(name), async (tx, { id }) => {
      const hold = await this.holds.release(tx, id, actor, reason);
      // The import blocks may be in a configuration that is yet to be uploaded, and these runs would come before it.
      if (hold) await this.runs.noteWasAtRisk(tx, id, hold.atRisk.map(fullAddress));
    });
  }
}
