import { Injectable } from '@nestjs/common';
import { ProblemError, type UnlockQuery, type UpdateDeployment } from '#contracts';
import { fullAddress, refuseIfLocked } from '#runs';
import {
  deploymentFacts,
  type DeploymentName,
  DeploymentStore,
  Holds,
  lockOf,
} from '../../domains/deployments/index.js';
import { RunCommands } from '../../domains/execution/index.js';
import { refuseFarReaching, StacksService } from '../../domains/stacks/index.js';
import { audit, type Caller, Database } from '../../platform/index.js';

/** People change a deployment's settings, lock it to keep its state as it is, and end its hold once they have seen to what was at risk. */
@Injectable()
export class DeploymentControls {
  constructor(
    private readonly db: Database,
    private readonly stacks: StacksService,
    private readonly deployments: DeploymentStore,
    private readonly holds: Holds,
    private readonly runs: RunCommands,
  ) {}

  async update(caller: Caller, name: DeploymentName, changes: UpdateDeployment): Promise<void> {
    refuseFarReaching(caller, changes);
    await this.deployments.ensure(this.db, (await this.stacks.byName(name.stack)).id, [name.deployment]);
    await this.runs.changeDeployment(await this.deployments.byName(name), async (tx, { id }) => {
      await this.deployments.changeSettings(tx, id, changes);
      const details = { deployment: name.deployment, ...changes };
      await audit(tx, { actor: caller.actor, action: 'deployment.changed', stack: name.stack, details });
    });
  }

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

  async unlock({ actor }: Caller, name: DeploymentName, { lockedAt }: UnlockQuery): Promise<void> {
    await this.runs.changeDeployment(await this.deployments.byName(name), async (tx, row) => {
      const lock = lockOf(row);
      if (!lock) return;
      if (lockedAt !== undefined && Date.parse(lockedAt) !== Date.parse(lock.lockedAt)) {
        const detail = `The lock stays, since it is not the one that you saw. ${lock.lockedBy} has locked the deployment since: ${lock.reason}`;
        throw new ProblemError('deployment_locked', detail);
      }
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
