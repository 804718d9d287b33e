import { Injectable } from '@nestjs/common';
import type { z } from 'zod';
import { ProblemError, type PushState, type RunSummary } from '#contracts';
import { refuseIfLocked } from '#runs';
import {
  canonicalComponent,
  checkPush,
  deploymentFacts,
  type DeploymentName,
  DeploymentStore,
  newestConfiguration,
  StateStore,
} from '../../domains/deployments/index.js';
import { chooseTargets, RunStarter, RunViews } from '../../domains/execution/index.js';
import { ConfigurationStore, StacksService } from '../../domains/stacks/index.js';
import { type Caller, Database, type StackRow } from '../../platform/index.js';
import { adoptableState } from './pushed-state.js';

export type PushRequest = z.output<typeof PushState>;

/** Takes states in. Upgrading one runs providers, so it takes a run, which ends by storing it. */
@Injectable()
export class Pushes {
  constructor(
    private readonly db: Database,
    private readonly stacks: StacksService,
    private readonly configurations: ConfigurationStore,
    private readonly deployments: DeploymentStore,
    private readonly states: StateStore,
    private readonly starter: RunStarter,
    private readonly views: RunViews,
  ) {}

  async start({ actor }: Caller, name: DeploymentName, request: PushRequest): Promise<RunSummary> {
    const stack = await this.stacks.byName(name.stack);
    const [deployment] = await this.deployments.ofStack(this.db, stack.id, [name.deployment]);
    const configurationId =
      request.configurationId ??
      (deployment && newestConfiguration(deployment)) ??
      (await this.#newestUpload(stack, name.deployment));
    const source = await this.starter.configurationFor(stack, configurationId, 'push');
    const { module, force } = request;
    const declared = chooseTargets(await this.starter.declaredIn(source), [name.deployment]);
    const component = canonicalComponent(request.component);
    const push = { component, state: adoptableState(request.state, module), module, force };

    // The run checks both again, since it may have to wait for another.
    if (deployment) {
      refuseIfLocked(deploymentFacts(deployment));
      const { objection } = await checkPush(this.db, this.states, deployment.id, push);
      if (objection) throw new ProblemError('state_rejected', objection);
    }
    const targets = declared.map((target) => ({ ...target, push }));
    const [id = ''] = await this.starter.start(targets, {
      kind: 'push',
      origin: 'request',
      autoApprove: true,
      author: actor,
    });
    return this.views.summary(id);
  }

  async #newestUpload({ id, name }: StackRow, deployment: string): Promise<string> {
    const newest = await this.configurations.newestOf(id, deployment);
    if (newest) return newest;
    throw new ProblemError(
      'not_found',
      `Stack "${name}" has no configuration yet. Push from the stack's folder, which uploads it.`,
    );
  }
}
