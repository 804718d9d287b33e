import type { StoredResource } from '#contracts';
import { instanceAddress, managedResources, type State, type StateInstance } from '#tfstate';
import { Redactor } from './redactor.js';
import { sensitiveStringsOfState, stringsIn } from './sensitive.js';

/** What someone who may not read secrets is shown of a state. */
export function listResources(state: State): Omit<StoredResource, 'component'>[] {
  const redactor = new Redactor();
  // An engine has written every stored state, and marked in it what its resources' schemas call sensitive.
  redactor.learn(sensitiveStringsOfState(state, { schemaOf: () => undefined }));
  return managedResources(state).flatMap((resource) =>
    resource.instances.map((instance) => {
      const [id] = stringsIn((instance.attributes as { id?: unknown } | undefined)?.id);
      return {
        address: instanceAddress(resource, instance),
        id: id === undefined ? null : redactor.redactId(id),
        status: statusOf(instance),
      };
    }),
  );
}

function statusOf({ deposed, status }: StateInstance): StoredResource['status'] {
  if (deposed) return 'deposed';
  return status === 'tainted' ? status : 'ready';
}
