import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { AppliedConfigurations, DeploymentStore } from '../../domains/deployments/index.js';
import { RunRetention } from '../../domains/execution/index.js';
import { ConfigurationRetention } from '../../domains/stacks/index.js';
import { fromNow, Logger, Periodic, Settings, type Transaction } from '../../platform/index.js';

const HOUR_MS = 3_600_000;

/** Deletes the logs, jobs and plans of runs that ended long ago, and the files that only they needed. Every state stays. */
@Injectable()
export class Retention implements OnApplicationBootstrap {
  constructor(
    private readonly settings: Settings,
    private readonly periodic: Periodic,
    private readonly runs: RunRetention,
    private readonly configurations: ConfigurationRetention,
    private readonly deployments: DeploymentStore,
    private readonly applied: AppliedConfigurations,
    private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    this.periodic.every(HOUR_MS, 'Could not delete old logs and plans', (signal) => this.sweep(signal));
  }

  async sweep(signal?: AbortSignal): Promise<void> {
    const cutoff = fromNow(-this.settings.logRetentionDays * 24 * HOUR_MS);
    await untilDone(() => this.runs.trimSome(cutoff), signal);
    for (const stackId of await this.configurations.stacksToSweep(cutoff)) {
      const inUse = (tx: Transaction): Promise<string[]> => this.#configurationsInUse(tx, stackId, cutoff);
      await untilDone(() => this.configurations.removeSome(stackId, cutoff, inUse), signal).catch((err: unknown) =>
        this.logger.warn({ err, stackId }, 'Could not remove old configurations'),
      );
    }
  }

  async #configurationsInUse(tx: Transaction, stackId: string, cutoff: Date): Promise<string[]> {
    const ofRuns = await this.runs.configurationsInUse(tx, stackId, cutoff);
    const deployments = await this.deployments.configurationsOf(tx, stackId);
    const ofDeployments = deployments.flatMap((each) => [each.configurationId, each.attemptedConfigurationId]);
    return [
      ...ofRuns,
      ...(await this.applied.neededForRollbacks(tx, stackId)),
      ...ofDeployments.filter((id) => id !== null),
    ];
  }
}

async function untilDone(batch: () => Promise<number>, signal: AbortSignal | undefined): Promise<void> {
  while (!signal?.aborted) if ((await batch()) === 0) return;
}
