import { randomUUID } from 'node:crypto';
import { type NamedValue, type PlanMode, type PlanTask, type PlanView, ROOT_MODULE } from '#contracts';
import { type PlanFile, sameRecords, unwrapState } from '#engine';
import { hasUnknown, sameValue, type Value } from '#hcl';
import { type State, writeState } from '#tfstate';
import { changesSince, snapshotOf } from '../job-directory/file-changes.js';
import { componentOutputs, installState, storedState } from './component-state.js';
import { type Plannable, planDestroy, planOrDefer } from './deferral.js';
import { planWithEngine } from './engine-plan.js';
import type { Inspector, Job, Outcome, Prepare, PreparedJob } from './job.js';
import { planRefresh } from './partial-refresh.js';
import { NOTHING_TO_REVIEW, reviewPlan, viewOfFiles } from './review.js';
import { checkSavedPlanSize, savePlan } from './saved-plan.js';

export async function plan(
  unprepared: Job,
  task: PlanTask,
  mode: Exclude<PlanMode, 'forget'>,
  prepare: Prepare,
  inspector: Inspector,
): Promise<Outcome> {
  const stored = storedState(unprepared);
  using job = await prepare({ state: stored });
  await installState(job, task, stored);
  const save = task.save && mode !== 'refresh';
  const snapshot = mode === 'normal' || mode === 'destroy' ? snapshotOf(job.directory) : undefined;

  const { found, deferral, lacksOutputs } = await planInMode(job, task, mode, stored);
  if (!found) return { outcome: 'planned', changed: false, view: NOTHING_TO_REVIEW.view, outputs: [], deferral };
  const { planFile, planned } = found;
  const refreshed = planned.refreshedState();
  const { changed, view, secrets, lateSecrets } =
    mode === 'refresh' || mode === 'adopt' ? NOTHING_TO_REVIEW : await reviewPlan(job, { ...found, stored });
  const policies = await inspector.inspectPlan(job, planFile);
  job.slot.finish();
  const inputs = knownInputs(planned);
  const outputs = deferral ? [] : componentOutputs(task, lacksOutputs ? unknownOutputs(task) : planned.outputs);

  if (mode === 'refresh-only') {
    const unknown = outputs.filter(({ value }) => hasUnknown(value)).map(({ name }) => name);
    if (save && stored)
      await keepRefreshedState(job, task, { stored, refreshed: withOutputsOf(stored, unknown, refreshed) });
    return { outcome: 'planned', ...reviewOfRefresh(view, unknown), outputs, policies };
  }
  if (snapshot && changed) {
    const files = changesSince(snapshot, job.directory);
    checkSavedPlanSize(job.directory, planFile, files);
    if (save) await savePlan(job, task, stored, { planFile, secrets, lateSecrets, files, served: job.served });
    return {
      outcome: 'planned',
      changed,
      view: { ...view, files: viewOfFiles(job, files) },
      inputs,
      outputs,
      deferral,
      policies,
    };
  }
  if (mode === 'adopt') await storePushedState(job, stored, planned);
  else if (save && !deferral) await keepRefreshedState(job, task, { stored, refreshed, inputs });
  return { outcome: 'planned', changed, view, inputs, outputs, deferral, policies };
}

async function planInMode(
  job: PreparedJob,
  task: PlanTask,
  mode: Exclude<PlanMode, 'forget'>,
  stored: State | undefined,
): Promise<Plannable> {
  if (mode === 'normal') return planOrDefer(job, task, stored);
  if (mode === 'refresh-only') return planRefresh(job, stored);
  return { found: await (mode === 'destroy' ? planDestroy(job) : planWithEngine(job, mode)) };
}

function unknownOutputs({ outputs }: PlanTask): NamedValue[] {
  return outputs.map(({ name, sensitive }) => ({ name, sensitive, value: { kind: 'unknown', type: 'dynamic' } }));
}

function knownInputs({ outputs }: PlanFile): Value | undefined {
  const inputs = outputs.find(({ name }) => name === ROOT_MODULE.inputsOutput)?.value;
  return inputs && !hasUnknown(inputs) ? inputs : undefined;
}

/** An empty plan gets no apply, but it still carries refreshed values and new dependencies. */
async function keepRefreshedState(
  job: Job,
  { recordedInputs }: PlanTask,
  { stored, refreshed, inputs }: { stored?: State; refreshed: State; inputs?: Value },
): Promise<void> {
  const { plain } = unwrapState(refreshed);
  const sameInputs = !inputs || (recordedInputs && sameValue(inputs, recordedInputs));
  if (stored && sameInputs && sameRecords(stored, plain)) return;

  job.signal.throwIfAborted();
  const next = { ...plain, lineage: stored?.lineage ?? randomUUID(), serial: (stored?.serial ?? 0) + 1 };
  await job.api.storeState({ state: writeState(next), inputs });
}

/** No apply follows a refresh, so an output that it cannot compute stays as it is, and is no change. */
function reviewOfRefresh(found: PlanView, unknown: string[]): { changed: boolean; view: PlanView } {
  const view = { ...found, outputs: found.outputs.filter(({ name }) => !unknown.includes(name)) };
  return { changed: view.drift.length + view.resources.length + view.outputs.length > 0, view };
}

function withOutputsOf(stored: State, names: string[], refreshed: State): State {
  const kept = Object.entries(stored.outputs ?? {}).filter(([name]) => names.includes(name));
  const fresh = Object.entries(refreshed.outputs ?? {}).filter(([name]) => !names.includes(name));
  return { ...refreshed, outputs: Object.fromEntries([...fresh, ...kept]) };
}

/**
 * Stores the resources as they were upgraded, not as they were refreshed: a provider that is pointed at the wrong
 * account finds none of them, and they would all be forgotten with no plan to show it.
 */
async function storePushedState(job: Job, pushed: State | undefined, planned: PlanFile): Promise<void> {
  if (!pushed) throw new Error('The server gave no state to adopt.');
  const { plain } = unwrapState({ ...planned.upgradedState(), outputs: planned.refreshedState().outputs });
  job.signal.throwIfAborted();
  await job.api.storeState({ state: writeState({ ...plain, lineage: pushed.lineage, serial: pushed.serial }) });
}
