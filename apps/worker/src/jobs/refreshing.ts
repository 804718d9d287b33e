import type { PlanView } from '#contracts';
import { type PlanFile, unwrapState } from '#engine';
import { type State, writeState } from '#tfstate';
import type { Job } from './job.js';

/** No apply follows a refresh, so an output that it cannot compute stays as it is, and is no change. */
export function reviewOfRefresh(found: PlanView, unknownOutputs: string[]): { changed: boolean; view: PlanView } {
  const view = { ...found, outputs: found.outputs.filter(({ name }) => !unknownOutputs.includes(name)) };
  return { changed: view.drift.length + view.resources.length + view.outputs.length > 0, view };
}

export function withOutputsOf(stored: State, names: string[], refreshed: State): State {
  const kept = Object.entries(stored.outputs ?? {}).filter(([name]) => names.includes(name));
  return { ...refreshed, outputs: { ...refreshed.outputs, ...Object.fromEntries(kept) } };
}

/**
 * Stores the resources as they were upgraded, not as they were refreshed: a provider that is pointed at the wrong
 * account finds none of them, and they would all be forgotten with no plan to show it.
 */
export async function storeAdopted(job: Job, pushed: State | undefined, planned: PlanFile): Promise<void> {
  if (!pushed) throw new Error('The server gave no state to adopt.');
  const { plain } = unwrapState({ ...planned.upgradedState(), outputs: planned.refreshedState().outputs });
  job.signal.throwIfAborted();
  await job.api.storeState({ state: writeState({ ...plain, lineage: pushed.lineage, serial: pushed.serial }) });
}
