import type { ApplyTask, PlanTask } from '#contracts';
import { emptiedState, viewOfForgetting } from '#engine';
import { writeState } from '#tfstate';
import { storedState } from './component-state.js';
import type { Inspector, Job, Outcome } from './job.js';
import { fetchSavedPlan, savePlan } from './saved-plan.js';

export async function planForget(job: Job, task: PlanTask, inspector: Inspector): Promise<Outcome> {
  const stored = storedState(job);
  const changed = (stored?.resources ?? []).length + Object.keys(stored?.outputs ?? {}).length > 0;
  if (task.save && changed)
    await savePlan(job, task, stored, {
      planFile: new Uint8Array(),
      files: [],
      secrets: [],
      lateSecrets: [],
      served: [],
    });
  const policies = await inspector.inspectForgetting(job, stored);
  return { outcome: 'planned', changed, outputs: [], view: viewOfForgetting(stored), policies };
}

export async function applyForget(job: Job, task: ApplyTask): Promise<Outcome> {
  const stored = storedState(job);
  await fetchSavedPlan(job, task, stored);
  if (stored) await job.api.storeState({ state: writeState(emptiedState(stored)) });
  return { outcome: 'applied', outputs: [] };
}
