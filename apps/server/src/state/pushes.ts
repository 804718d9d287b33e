import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import { ProblemError, type PushState, type RunSummary } from '#contracts';
import type { Caller } from '../access/caller.js';
import { Database } from '../database/database.js';
import type { Stack } from '../database/generated/client.js';
import { createRuns } from '../runs/create-runs.js';
import { RunStarter, chooseTargets, declaredIn } from '../runs/run-starter.js';
import { RunViews } from '../runs/run-views.js';
import { Scheduler } from '../runs/scheduler.js';
import { StacksService } from '../stacks/stacks.service.js';
import { canonicalComponent } from './component-address.js';
import type { DeploymentName } from './deployment-views.js';
import { refuseIfLocked } from './lock-status.js';
import { newestConfiguration } from './newest-configuration.js';
import { checkPush } from './push-checks.js';
import { adoptableState } from './pushed-state.js';
import { StateStore } from './state-store.js';

export type PushRequest = z.output<typeof PushState>;

/** Takes states in. Upgrading one runs providers, so it takes a run, which ends by storing it. */
@Injectable()
export class Pushes {
  constructor(
    private readonly db: Database,
    private readonly stacks: StacksService,
    private readonly states: StateStore,
    private readonly starter: RunStarter,
    private readonly scheduler: Scheduler,
    private readonly views: RunViews,
  ) {}

  async start({ actor }: Caller, name: DeploymentName, request: PushRequest): Promise<RunSummary> {
    const stack = await this.stacks.byName(name.stack);
    const deployment = await this.db.deployment.findFirst({ where: { stackId: stack.id, name: name.deployment } });
    const configurationId =
      request.configurationId ?? (deployment && newestConfiguration(deployment)) ?? (await this.#newestUpload(stack));
    const source = await this.starter.configurationFor(stack, configurationId, 'apply');
    const targets = chooseTargets(declaredIn(source), [name.deployment]);
    const { module, force } = request;
    const push = {
      component: canonicalComponent(request.component),
      state: adoptableState(request.state, module),
      module,
      force,
    };

    // The run checks both again, since it may have to wait for another.
    if (deployment) {
      refuseIfLocked(deployment);
      const { objection } = await checkPush(this.db, this.states, deployment.id, push);
      if (objection) throw new ProblemError('state_rejected', objection);
    }
    const id = await this.db.$transaction(async (tx) => {
      const [runId = ''] = await createRuns(tx, targets, {
        operation: 'apply',
        mode: 'push',
        autoApprove: true,
        author: actor,
      });
      await this.states.holdPush(tx, runId, push);
      return runId;
    });
    this.scheduler.wake(id);
    return this.views.summary(id);
  }

  async #newestUpload({ id: stackId, name }: Stack): Promise<string> {
    const newest = await this.db.configuration.findFirst({
      where: { stackId, speculative: false },
      select: { id: true },
      orderBy: { id: 'desc' },
    });
    if (newest) return newest.id;
    throw new ProblemError(
      'not_found',
      `Stack "${name}" has no configuration yet. Push from the stack's folder, which uploads it.`,
    );
  }
}
