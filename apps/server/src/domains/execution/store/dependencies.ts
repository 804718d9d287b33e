import { Injectable } from '@nestjs/common';
import type { Dependency } from '#runs';
import type { Transaction } from '../../../platform/index.js';
import { AppliedConfigurations, DeploymentStore } from '../../deployments/index.js';
import type { StoredConfiguration } from '../../stacks/index.js';
import { NOT_PARTIAL, UNFINISHED } from './run-store.js';

interface Dependant {
  readonly name: string;
  readonly source: StoredConfiguration;
  /** Of its run, once it has one. */
  readonly batch?: string | null;
}

/** Finds out how the deployments in a `depends_on` stand with a configuration. */
@Injectable()
export class Dependencies {
  constructor(
    private readonly applied: AppliedConfigurations,
    private readonly deployments: DeploymentStore,
  ) {}

  async of(tx: Transaction, { name, source, batch }: Dependant): Promise<Dependency[]> {
    const { stackId, contentKey, configuration } = source;
    if ([...configuration.deployments.deployments.values()].every(({ dependsOn }) => dependsOn.length === 0)) return [];
    const names = await this.deployments.names(tx, stackId);
    const block = names.block(source, name);
    if (!block || block.destroy || block.dependsOn.length === 0) return [];
    // To apply once more what it has, for drift or for a change upstream, a deployment needs nobody's lead.
    const isRepeat = (await this.applied.standing(tx, stackId, name, contentKey)) === 'applied';

    const dependencies: Dependency[] = [];
    for (const deployment of names.dependsOn(source, name)) {
      // The run is read first: if it is applied between the two queries, the second sees that.
      const run = await runOf(tx, { name: deployment, source, batch });
      const standing = isRepeat ? 'applied' : await this.applied.standing(tx, stackId, deployment, contentKey);
      dependencies.push({ deployment, standing, run });
    }
    return dependencies;
  }
}

async function runOf(tx: Transaction, { name, source, batch }: Dependant): Promise<Dependency['run']> {
  const { stackId, contentKey } = source;
  const runs = await tx.run.findMany({
    where: {
      deployment: { stackId, name },
      kind: 'apply',
      ...NOT_PARTIAL,
      configuration: { contentKey },
      OR: [UNFINISHED, ...(batch ? [{ batch }] : [])],
    },
    select: { id: true, status: true, batch: true, finishedAt: true },
    orderBy: { id: 'asc' },
  });
  const unfinished = runs.filter(({ finishedAt }) => !finishedAt);
  const run = unfinished.find((each) => each.batch === batch) ?? unfinished[0] ?? runs[0];
  return run && { id: run.id, status: run.status, isSibling: run.batch === batch };
}
