import { Injectable } from '@nestjs/common';
import { type CheckDrift, ProblemError, type StartedRuns } from '#contracts';
import { DeploymentStore } from '../../domains/deployments/index.js';
import { RunStarter, type RunTarget, RunViews } from '../../domains/execution/index.js';
import { ConfigurationStore, StacksService } from '../../domains/stacks/index.js';
import { type Caller, Database } from '../../platform/index.js';

/** The checks that people ask for. They leave the schedule as it is. */
@Injectable()
export class DriftChecks {
  constructor(
    private readonly db: Database,
    private readonly stacks: StacksService,
    private readonly configurations: ConfigurationStore,
    private readonly deployments: DeploymentStore,
    private readonly starter: RunStarter,
    private readonly views: RunViews,
  ) {}

  async start(caller: Caller, stack: string, { deployments: names }: CheckDrift): Promise<StartedRuns> {
    // Before anything is looked up, so that the answer says nothing of a deployment that is not theirs.
    caller.requireOnEach('plan', stack, names ?? []);
    const rows = await this.deployments.ofStack(this.db, (await this.stacks.byName(stack)).id, names);
    const targets: RunTarget[] = [];
    for (const { name, configurationId } of rows) {
      if (configurationId) targets.push({ name, source: await this.configurations.load(configurationId) });
    }
    const missing = names?.find((name) => !targets.some((target) => target.name === name));
    if (missing !== undefined || targets.length === 0) {
      const which = missing === undefined ? 'deployment' : `deployment "${missing}"`;
      throw new ProblemError(
        'unknown_deployment',
        `Stack "${stack}" has no ${which} that is applied. A drift check uses the last applied configuration, so run "stackd apply" first.`,
      );
    }
    caller.requireOnEach(
      'plan',
      stack,
      targets.map(({ name }) => name),
    );
    const ids = await this.starter.start(targets, { kind: 'drift', origin: 'request', author: caller.actor });
    return { runs: await this.views.summaries(ids) };
  }
}
