import { ProblemError } from '#contracts';
import type { DeploymentBlock } from '#stacks';
import { type DeploymentRow, isEarlier } from '../../platform/index.js';
import type { StoredConfiguration } from '../stacks/index.js';

/** `until` is an id from the moment of the rename, and so sorts among those of configurations. */
export type FormerName = { name: string; until: string };

type Named = Pick<DeploymentRow, 'name' | 'formerNames'>;
type Source = Pick<StoredConfiguration, 'id' | 'configuration'>;

/** The oldest first. */
export function formerNamesOf({ formerNames }: Named): FormerName[] {
  return formerNames as FormerName[];
}

/** A configuration never changes, so one from before a rename knows the deployment by the name that it had then. */
export function blockOf(row: Named, { id, configuration }: Source): DeploymentBlock | undefined {
  const since = formerNamesOf(row).filter(({ until }) => isEarlier(id, until));
  return [...since, row].flatMap(({ name }) => configuration.deployments.deployments.get(name) ?? [])[0];
}

/** Translates between the names of a stack's deployments and those of a configuration's blocks. */
export class DeploymentNames<Row extends Named = Named> {
  readonly #rows: ReadonlyMap<string, Row>;
  readonly #renamed: readonly Row[];

  constructor(rows: readonly Row[]) {
    this.#rows = new Map(rows.map((row) => [row.name, row]));
    this.#renamed = rows.filter((row) => formerNamesOf(row).length > 0);
  }

  /** Also for a deployment that does not exist yet. */
  block(source: Source, name: string): DeploymentBlock | undefined {
    return blockOf(this.#rows.get(name) ?? { name, formerNames: [] }, source);
  }

  /** The name that the deployment of a block has now. */
  current(source: Source, blockName: string): string {
    const owner = this.#renamed.find((row) => row.name !== blockName && blockOf(row, source)?.name === blockName);
    return owner?.name ?? blockName;
  }

  dependsOn(source: Source, name: string): string[] {
    return (this.block(source, name)?.dependsOn ?? []).map((each) => this.current(source, each));
  }

  declaredIn(source: Source): string[] {
    const names = [...source.configuration.deployments.deployments.keys()].map((name) => this.current(source, name));
    return [...new Set(names)];
  }

  /** The deployments that exist, by the names that this configuration has for them. */
  byBlock(source: Source): Map<string, Row> {
    const rows = [...this.#rows.values()].map((row) => [blockOf(row, source)?.name ?? row.name, row] as const);
    return new Map(rows.filter(([name, row]) => this.current(source, name) === row.name));
  }

  /** Files that have missed a rename would destroy the deployment, and create it again under its old name. */
  refuseIfOutdated(source: Source, targets: readonly string[] = []): void {
    const { deployments } = source.configuration.deployments;
    for (const row of this.#renamed) {
      const block = blockOf(row, source);
      const missed = formerNamesOf(row).find(({ name }) => {
        if (this.#rows.has(name) || !deployments.has(name)) return false;
        return !block || (block.name === name && targets.includes(name));
      });
      if (!missed) continue;
      throw new ProblemError(
        'unknown_deployment',
        `Deployment "${missed.name}" was renamed to "${row.name}". Give its block that name too.`,
      );
    }
  }
}
