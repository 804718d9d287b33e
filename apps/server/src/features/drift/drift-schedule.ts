import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { claimDriftPeriod, type DueDeployment, dueForDriftCheck } from '../../domains/deployments/index.js';
import { RunStarter, RunViews } from '../../domains/execution/index.js';
import { ConfigurationStore } from '../../domains/stacks/index.js';
import { Database, Logger, Periodic } from '../../platform/index.js';

const LOOK_EVERY_MS = 2000;

/** Every server looks for checks that are due. Whichever claims the period starts its run, in the same transaction. */
@Injectable()
export class DriftSchedule implements OnApplicationBootstrap {
  constructor(
    private readonly db: Database,
    private readonly periodic: Periodic,
    private readonly configurations: ConfigurationStore,
    private readonly starter: RunStarter,
    private readonly views: RunViews,
    private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    this.periodic.every(LOOK_EVERY_MS, 'Could not look for due drift checks', (signal) => this.#startDueChecks(signal));
  }

  async #startDueChecks(signal: AbortSignal): Promise<void> {
    for (const deployment of await dueForDriftCheck(this.db)) {
      if (signal.aborted) return;
      await this.#start(deployment).catch((err: unknown) =>
        this.logger.warn({ err, deploymentId: deployment.id }, 'Could not start a drift check'),
      );
    }
  }

  /** A check waits for the one before it. */
  async #start(due: DueDeployment): Promise<void> {
    if (await this.views.hasUnfinished(due.id, 'drift')) return;
    const target = { name: due.name, source: await this.configurations.load(due.configurationId) };
    await this.starter.inTransaction(async (tx, start) => {
      if (await claimDriftPeriod(tx, due)) await start([target], { kind: 'drift', origin: 'schedule' });
    });
  }
}
