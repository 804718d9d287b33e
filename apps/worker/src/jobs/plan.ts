import { randomUUID } from 'node:crypto';
import { type PlanMode, type PlanTask, ROOT_MODULE } from '#contracts';
import { type PlanFile, sameRecords, unwrapState } from '#engine';
import { type State, writeState } from '#tfstate';
import { hasUnknown, sameValue, type Value } from '#hcl';
import { changesSince, snapshotOf } from '../directory/file-changes.js';
import { checkBundleSize } from './bundle-limits.js';
import { componentOutputs, fetchState, installState } from './component-state.js';
import { planWithEngine } from './engine-plan.js';
import type { Job, Outcome } from './job.js';
import { reviewOfRefresh, storeAdopted, withOutputsOf } from './refreshing.js';
import { NOTHING_TO_REVIEW, reviewPlan, viewOfFiles } from './review.js';
import { savePlan } from './saved-plan.js';

export async function plan(job: Job, task: PlanTask, mode: Exclude<PlanMode, 'forget'>): Promise<Outcome> {
  const stored = await fetchState(job);
  using engine = await job.prepare({ state: stored });
  await installState(job, task, stored);
  const save = task.save && mode !== 'refresh';
  const snapshot = mode === 'normal' || mode === 'destroy' ? snapshotOf(job.directory) : undefined;

  const found = await planWithEngine(job, engine, mode, task.replace);
  const { planFile, planned } = found;
  const refreshed = planned.refreshedState();
  const { changed, view, secrets, lateSecrets } =
    mode === 'refresh' || mode === 'adopt' ? NOTHING_TO_REVIEW : await reviewPlan(job, engine, { ...found, stored });
  job.makeWay();
  const inputs = knownInputs(planned);
  const outputs = componentOutputs(task, planned.outputs);

  if (mode === 'refresh-only') {
    const unknown = outputs.filter(({ value }) => hasUnknown(value)).map(({ name }) => name);
    if (save && stored)
      await keepRefreshedState(job, task, { stored, refreshed: withOutputsOf(stored, unknown, refreshed) });
    return { outcome: 'planned', ...reviewOfRefresh(view, unknown), outputs };
  }
  if (snapshot && changed) {
    const files = changesSince(snapshot, job.directory);
    checkBundleSize(job.directory, planFile, files);
    if (save) await savePlan(job, task, stored, { planFile, secrets, lateSecrets, files });
    return { outcome: 'planned', changed, view: { ...view, files: viewOfFiles(job, files) }, inputs, outputs };
  }
  if (mode === 'adopt') await storeAdopted(job, stored, planned);
  else if (save) await keepRefreshedState(job, task, { stored, refreshed, inputs });
  return { outcome: 'planned', changed, view, inputs, outputs };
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
