import { Injectable } from '@nestjs/common';
import { ProblemError, type Restart, type RollbackTarget, type RunSummary } from '#contracts';
import { shellWord } from '#printable';
import { type AppliedConfigurationRow, type Caller, Database, type DeploymentRow } from '../../../platform/index.js';
import {
  AppliedConfigurations,
  type DeploymentName,
  DeploymentStore,
  newestConfiguration,
} from '../../deployments/index.js';
import { ConfigurationStore, StacksService } from '../../stacks/index.js';
import { RunStarter } from './run-starter.js';

/** Takes a deployment back to the configuration that it applied before its current one. */
@Injectable()
export class Rollbacks {
  constructor(
    private readonly db: Database,
    private readonly stacks: StacksService,
    private readonly configurations: ConfigurationStore,
    private readonly deployments: DeploymentStore,
    private readonly applied: AppliedConfigurations,
    private readonly starter: RunStarter,
  ) {}

  async start(caller: Caller, name: DeploymentName, { autoApprove }: Restart, request?: string): Promise<RunSummary> {
    const { from, configurationId } = await this.target(name);
    const target = {
      name: name.deployment,
      source: await this.configurations.load(configurationId),
      rollbackFrom: from,
    };
    const stack = await this.stacks.byName(name.stack);
    return this.starter.startOneFor(caller, stack, target, { kind: 'rollback', autoApprove, request });
  }

  async target(name: DeploymentName): Promise<RollbackTarget> {
    const row = await this.deployments.byName(name);
    const [last, previous] = await this.applied.lastTwo(this.db, row.id);
    const newest = newestConfiguration(row);
    if (!last) throw refusal(name, 'has never applied a configuration in full, so there is none to go back to.');
    if (!newest) {
      const command = `stackd apply --stack ${shellWord(name.stack)} --configuration ${last.configurationId} --deployment ${shellWord(name.deployment)}`;
      throw refusal(name, `was destroyed. To create it again as it was: ${command}`);
    }

    const { from, to } = await this.#choose(row, newest, last, previous);
    if (!to) throw refusal(name, `has applied nothing before ${last.configurationId} that was not rolled back.`);
    return { from, configurationId: to.configurationId, appliedAt: to.appliedAt.toISOString() };
  }

  async #choose(
    { id: deploymentId, attemptedConfigurationId, configurationId, partialRunId }: DeploymentRow,
    newest: string,
    last: AppliedConfigurationRow,
    previous: AppliedConfigurationRow | undefined,
  ): Promise<{ from: string; to?: AppliedConfigurationRow }> {
    // A rollback that did not finish is taken up again, rather than undone.
    const unfinished = await this.db.run.findFirst({
      where: { deploymentId, kind: 'rollback', configurationId: newest, id: { gt: last.runId } },
      select: { rollbackFrom: true },
      orderBy: { id: 'desc' },
    });
    if (attemptedConfigurationId && unfinished?.rollbackFrom)
      return { from: unfinished.rollbackFrom, to: [last, previous].find((each) => each?.configurationId === newest) };
    // After an apply or a destroy that got part of the way, the last whole one is the one before.
    const isWhole =
      configurationId !== null &&
      partialRunId === null &&
      (await this.configurations.load(newest)).contentKey === last.contentKey;
    return { from: newest, to: isWhole ? previous : last };
  }
}

function refusal({ deployment }: DeploymentName, why: string): ProblemError {
  return new ProblemError('cannot_roll_back', `Deployment "${deployment}" ${why}`);
}
