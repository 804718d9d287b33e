import { Injectable } from '@nestjs/common';
import { isPartial, ProblemError, type RunSelection } from '#contracts';
import { parseResourceAddress, resolveSelected, Selection } from '#planner';
import { parseAddress } from '#stacks';
import { Database } from '../../../platform/index.js';
import { DeploymentStore, InstanceRecords } from '../../deployments/index.js';
import type { RunTarget } from '../machine/run-creator.js';

/** Checks the addresses of a partial run, as far as that takes no engine. */
@Injectable()
export class Selections {
  constructor(
    private readonly db: Database,
    private readonly deployments: DeploymentStore,
    private readonly records: InstanceRecords,
  ) {}

  async resolve(targets: readonly RunTarget[], request: RunSelection): Promise<RunSelection | undefined> {
    const [first] = targets;
    if (!first || !isPartial(request)) return undefined;
    const names = targets.map(({ name }) => name);
    const stored = new Set<string>();
    for (const { id } of await this.deployments.ofStack(this.db, first.source.stackId, names)) {
      for (const { address } of await this.records.list(this.db, id)) stored.add(address);
    }
    const { root } = first.source.configuration;
    const resolved = {
      include: resolveSelected(request.include, root, stored),
      exclude: resolveSelected(request.exclude, root, stored),
    };

    const selection = Selection.of(resolved);
    const idle = resolved.include.find((address) => !selection?.mayHave(parseAddress(address) ?? []));
    if (idle) throw new ProblemError('invalid_request', `${idle} is both asked for and excluded.`);
    for (const address of targets.flatMap(({ replace = [] }) => replace)) {
      if (!selection?.has(parseAddress(parseResourceAddress(address)?.component ?? '') ?? []))
        throw new ProblemError('invalid_request', `${address} cannot be replaced, since its component is left out.`);
    }
    return resolved;
  }
}
