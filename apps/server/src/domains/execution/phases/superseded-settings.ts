import { Injectable } from '@nestjs/common';
import type { Superseded } from '#planner';
import { forEngine } from '#stacks';
import { blockOf } from '../../deployments/index.js';
import { ConfigurationStore } from '../../stacks/index.js';
import type { OpenRun } from '../machine/open-run.js';
import { OutsideValues } from './outside-values.js';

/** Gives a rollback the configuration that it leaves, as a destroy would have it. */
@Injectable()
export class SupersededSettings {
  constructor(
    private readonly configurations: ConfigurationStore,
    private readonly outside: OutsideValues,
  ) {}

  async of(run: OpenRun): Promise<Superseded | undefined> {
    const { tx, row } = run;
    if (!row.rollbackFrom) return undefined;
    const { id, configuration } = await this.configurations.load(row.rollbackFrom);
    const deployment = blockOf(row.deployment, { id, configuration });
    if (!deployment) return undefined;
    // What can no longer be read is an error only where a component to destroy needs it.
    const { pinned } = await this.outside.read(tx, row, configuration.deployments, deployment);
    const {
      engine,
      applies,
      pinned: { planTime },
    } = run.setting;
    const setting = { configuration: forEngine(configuration, engine), deployment, engine, applies, destroy: true };
    return { configurationId: id, setting: { ...setting, pinned: { ...pinned, planTime } } };
  }
}
