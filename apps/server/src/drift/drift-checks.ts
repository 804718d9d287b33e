import { Injectable } from '@nestjs/common';
import { ProblemError, type CheckDrift, type StartedRuns } from '#contracts';
import type { Caller } from '../access/caller.js';
import { Database } from '../database/database.js';
import { createRuns, type RunTarget } from '../runs/create-runs.js';
import { RunViews } from '../runs/run-views.js';
import { Scheduler } from '../runs/scheduler.js';
import { ConfigurationStore } from '../stacks/configuration-store.js';
import { StacksService } from '../stacks/stacks.service.js';

export const DRIFT_CHECK = { operation: 'plan', mode: 'drift', autoApprove: false } as const;

/** The checks that people ask for. They leave the schedule as it is. */
@Injectable()
export class DriftChecks {
  constructor(
    private readonly db: Database,
    private readonly stacks: StacksService,
    private readonly configurations: ConfigurationStore,
    private readonly scheduler: Scheduler,
    private readonly views: RunViews,
  ) {}

  async start({ actor }: Caller, stack: string, { deployments: names }: CheckDrift): Promise<StartedRuns> {
    const rows = await this.db.deployment.findMany({
      where: { stackId: (await this.stacks.byName(stack)).id, name: { in: names } },
      select: { name: true, configurationId: true },
      orderBy: { id: 'asc' },
    });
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
    const ids = await this.db.$transaction((tx) => createRuns(tx, targets, { ...DRIFT_CHECK, author: actor }));
    for (const id of ids) this.scheduler.wake(id);
    return { runs: await this.views.summaries(ids) };
  }
}
