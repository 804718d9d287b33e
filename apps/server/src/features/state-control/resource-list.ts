import { Injectable } from '@nestjs/common';
import { type Page, ProblemError, type ResourceQuery, type StoredResource } from '#contracts';
import { listResources } from '#engine';
import { parseState } from '#tfstate';
import {
  canonicalComponent,
  type DeploymentName,
  DeploymentStore,
  InstanceRecords,
  StateStore,
} from '../../domains/deployments/index.js';
import { audit, type Caller, Database } from '../../platform/index.js';

/** The addresses and ids in a deployment's states. */
@Injectable()
export class ResourceList {
  constructor(
    private readonly db: Database,
    private readonly deployments: DeploymentStore,
    private readonly records: InstanceRecords,
    private readonly states: StateStore,
  ) {}

  /** A cursor is a state version and a place in it. */
  async page({ actor }: Caller, name: DeploymentName, query: ResourceQuery): Promise<Page<StoredResource>> {
    const { component, cursor, limit } = query;
    const { id } = await this.deployments.byName(name);
    const instances = await this.records.list(this.db, id, component ? [canonicalComponent(component)] : undefined);
    if (component && instances.length === 0) {
      throw new ProblemError('not_found', `Deployment "${name.deployment}" has no state for ${component}.`);
    }
    const [version, place] = (cursor ?? '').split(':');
    const first = cursor ? instances.findIndex(({ versionId }) => versionId === version) : 0;
    if (first < 0) throw new ProblemError('invalid_request', 'A state changed while it was listed. List it again.');
    if (!cursor) {
      const details = { deployment: name.deployment, component };
      await audit(this.db, { actor, action: 'state.listed', stack: name.stack, details });
    }

    const items: StoredResource[] = [];
    for (const { address, versionId } of instances.slice(first)) {
      if (!versionId) continue;
      const resources = listResources(parseState(await this.states.read(this.db, versionId)));
      const from = versionId === version ? Number(place) || 0 : 0;
      const until = from + limit - items.length;
      items.push(...resources.slice(from, until).map((resource) => ({ component: address, ...resource })));
      if (until < resources.length) return { items, nextCursor: `${versionId}:${until}` };
    }
    return { items, nextCursor: null };
  }
}
