import { readPlanFile } from '#engine';
import { ephemeralValues, type Job, type Outcome } from './job.js';
import { writtenPlan } from './saved-plan.js';

export async function evaluate(job: Job): Promise<Outcome> {
  using engine = await job.prepare();
  await engine.plan('normal', await ephemeralValues(job));
  job.makeWay();
  const { outputs } = readPlanFile(await writtenPlan(job));
  return { outcome: 'evaluated', outputs };
}
