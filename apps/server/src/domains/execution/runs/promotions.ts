import { Injectable } from '@nestjs/common';
import { refuseIfDropped, refuseIfUnmet, speaksFor } from '#runs';
import { Database, type StackRow } from '../../../platform/index.js';
import { AppliedConfigurations, DeploymentStore } from '../../deployments/index.js';
import { ConfigurationStore, type StoredConfiguration } from '../../stacks/index.js';
import type { RunTarget } from '../machine/run-creator.js';
import { Dependencies } from '../store/dependencies.js';

/** Holds a request to apply against `depends_on`, before any run is started. */
@Injectable()
export class Promotions {
  constructor(
    private readonly db: Database,
    private readonly configurations: ConfigurationStore,
    private readonly deployments: DeploymentStore,
    private readonly applied: AppliedConfigurations,
    private readonly dependencies: Dependencies,
  ) {}

  async refuseIfPremature(
    stack: StackRow,
    targets: readonly RunTarget[],
    { partial }: { partial: boolean },
  ): Promise<void> {
    const declared = targets.filter(({ deleted }) => !deleted);
    // A partial run applies no configuration, so no other can wait for it.
    const together = new Set(partial ? [] : declared.map(({ name }) => name));
    for (const { name, source } of declared) {
      const promotion = { stack, deployment: { name }, configuration: source };
      if (!speaksFor(source, name)) {
        const before = await this.#lastApplied(stack, name);
        const names = await this.deployments.names(this.db, stack.id);
        refuseIfDropped(promotion, {
          before: before ? names.dependsOn(before, name) : [],
          after: names.dependsOn(source, name),
        });
      }
      const dependencies = await this.dependencies.of(this.db, { name, source });
      refuseIfUnmet(
        promotion,
        dependencies.filter(({ deployment }) => !together.has(deployment)),
      );
    }
  }

  async #lastApplied(stack: StackRow, name: string): Promise<StoredConfiguration | undefined> {
    const [deployment] = await this.deployments.ofStack(this.db, stack.id, [name]);
    const [last] = deployment ? await this.applied.lastTwo(this.db, deployment.id) : [];
    return last && this.configurations.load(last.configurationId);
  }
}
