import { randomUUID } from 'node:crypto';
import { type PlanMode, type PlanTask, type PlanView, ROOT_MODULE } from '#contracts';
import {
  changesOnlyKnownOwnOutputs,
  type Engine,
  type JsonPlan,
  type PlanFile,
  readChanges,
  readPlanFile,
  sameRecords,
  sensitiveStringsOfPlan,
  sensitiveStringsOfState,
  type State,
  unwrapState,
  viewOfPlan,
  writeState,
} from '#engine';
import { hasUnknown, sameValue, type Value } from '#hcl';
import { changesSince, snapshotOf } from '../directory/file-changes.js';
import { messageOf } from '../logger.js';
import { componentOutputs, fetchState, installState } from './component-state.js';
import { ephemeralValues, type Job, type Outcome } from './job.js';
import { reviewOfRefresh, storeAdopted, withOutputsOf } from './refreshing.js';
import { savePlan, writtenPlan } from './saved-plan.js';

interface Review {
  changed: boolean;
  view: PlanView;
  secrets: string[];
}

const NOTHING_TO_REVIEW: Review = { changed: false, view: { resources: [], drift: [], outputs: [] }, secrets: [] };

export async function plan(job: Job, task: PlanTask, mode: Exclude<PlanMode, 'forget'>): Promise<Outcome> {
  const stored = await fetchState(job);
  using engine = await job.prepare({ state: stored });
  await installState(job, task, stored);
  const save = task.save && mode !== 'refresh';
  const snapshot = save && (mode === 'normal' || mode === 'destroy') ? snapshotOf(job.directory) : undefined;

  const { hasChanges } = await engine.plan(mode, await ephemeralValues(job), task.replace);
  const planFile = await writtenPlan(job);
  const planned = readPlanFile(planFile);
  const refreshed = planned.refreshedState();
  job.transcript.redactor.learn(sensitiveStringsOfState(refreshed));
  const worthShowing = mode !== 'refresh' && mode !== 'adopt' && (hasChanges || planned.drifted);
  const { changed, view, secrets } = worthShowing
    ? review(job, await changesOf(job, engine, planned), hasChanges)
    : NOTHING_TO_REVIEW;
  job.makeWay();
  const inputs = knownInputs(planned);
  const outputs = componentOutputs(task, planned.outputs);

  if (mode === 'refresh-only') {
    const unknown = outputs.filter(({ value }) => hasUnknown(value)).map(({ name }) => name);
    if (save && stored)
      await keepRefreshedState(job, task, { stored, refreshed: withOutputsOf(stored, unknown, refreshed) });
    return { outcome: 'planned', ...reviewOfRefresh(view, unknown), outputs };
  }
  if (mode === 'adopt') {
    await storeAdopted(job, stored, planned);
  } else if (snapshot && changed) {
    await savePlan(job, task, stored, { planFile, secrets, files: await changesSince(snapshot, job.directory) });
  } else if (save) {
    await keepRefreshedState(job, task, { stored, refreshed, inputs });
  }
  return { outcome: 'planned', changed, view, inputs, outputs };
}

async function changesOf({ assignment, logger }: Job, engine: Engine, { archive }: PlanFile): Promise<JsonPlan> {
  try {
    return readChanges(archive, assignment.engine, engine);
  } catch (error) {
    logger.debug({ reason: messageOf(error) }, 'Asking the engine to show the plan');
    return engine.show();
  }
}

function review({ transcript }: Job, json: JsonPlan, hasChanges: boolean): Review {
  const secrets = sensitiveStringsOfPlan(json);
  transcript.redactor.learn(secrets);
  const view = viewOfPlan(json);
  return { changed: hasChanges && !changesOnlyKnownOwnOutputs(json, view), view, secrets };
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
