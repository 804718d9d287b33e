import type { ApplyTask, PlanTask } from '#contracts';
import { emptiedState, viewOfForgetting } from '#engine';
import { writeState } from '#tfstate';
import { fetchState } from './component-state.js';
import type { Job, Outcome } from './job.js';
import { fetchPlan, savePlan } from './saved-plan.js';

export async function planForgetting(job: Job, task: PlanTask): Promise<Outcome> {
  const stored = await fetchState(job);
  const changed = (stored?.resources ?? []).length + Object.keys(stored?.outputs ?? {}).length > 0;
  if (task.save && changed)
    await savePlan(job, task, stored, { planFile: new Uint8Array(), files: [], secrets: [], lateSecrets: [] });
  return { outcome: 'planned', changed, outputs: [], view: viewOfForgetting(stored) };
}

export async function applyForgetting(job: Job, task: ApplyTask): Promise<Outcome> {
  const stored = await fetchState(job);
  await fetchPlan(job, task, stored);
  if (stored) await job.api.storeState({ state: writeState(emptiedState(stored)) });
  return { outcome: 'applied', outputs: [] };
}
