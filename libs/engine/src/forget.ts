import type { PlanView, ResourceChange } from '#contracts';
import { instanceAddress, type State } from './state.js';

/** Without an engine there is no schema to tell what is sensitive, so the view shows no attributes. */
export function viewOfForgetting(plain: State | undefined): PlanView {
  const managed = (plain?.resources ?? []).filter(({ mode }) => mode === 'managed');
  const resources = managed.flatMap((resource) =>
    resource.instances.map((instance): ResourceChange => ({
      address: instanceAddress(resource, instance),
      mode: 'managed',
      type: resource.type,
      name: resource.name,
      actions: ['forget'],
      deposed: instance.deposed,
      diff: { kind: 'object', action: 'no-op', entries: [] },
    })),
  );
  return { resources, drift: [], outputs: [] };
}

export function emptiedState(plain: State): State {
  return { ...plain, serial: plain.serial + 1, outputs: {}, resources: [], check_results: null };
}
