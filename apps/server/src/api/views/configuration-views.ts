import { Injectable } from '@nestjs/common';
import type { ConfigurationDiff, ConfigurationSummary, Page, PageQuery, UploadedConfiguration } from '#contracts';
import { DeploymentStore } from '../../domains/deployments/index.js';
import {
  ConfigurationFiles,
  ConfigurationsService,
  type LastApplied,
  StacksService,
} from '../../domains/stacks/index.js';
import { type Caller, Database, type StackRow } from '../../platform/index.js';

/** Configurations, with the deployments that have applied them. */
@Injectable()
export class ConfigurationViews {
  constructor(
    private readonly db: Database,
    private readonly stacks: StacksService,
    private readonly configurations: ConfigurationsService,
    private readonly files: ConfigurationFiles,
    private readonly deployments: DeploymentStore,
  ) {}

  async list(caller: Caller, stackName: string, query: PageQuery): Promise<Page<ConfigurationSummary>> {
    const { stack, applied } = await this.#find(caller, stackName);
    return this.configurations.list(stack, query, applied);
  }

  async get(caller: Caller, stackName: string, id: string): Promise<UploadedConfiguration> {
    const { stack, applied } = await this.#find(caller, stackName);
    return this.configurations.get(stack, id, applied);
  }

  async diff(caller: Caller, stackName: string, id: string, deployment: string): Promise<ConfigurationDiff> {
    caller.requireOnEach('approve', stackName, [deployment]);
    const { stack, applied } = await this.#find(caller, stackName);
    return this.files.diff(caller, stack, id, deployment, applied);
  }

  async #find(caller: Caller, name: string): Promise<{ stack: StackRow; applied: LastApplied[] }> {
    const stack = await this.stacks.byName(name);
    const all = await this.deployments.configurationsOf(this.db, stack.id);
    return { stack, applied: all.filter((deployment) => caller.may('read', name, deployment.name)) };
  }
}
