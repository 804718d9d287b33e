import { readFile } from 'node:fs/promises';
import { readPlanFile } from '#engine';
import { ephemeralValues, type Job, type Outcome } from './job.js';

export async function evaluate(job: Job): Promise<Outcome> {
  await job.prepare();
  await job.engine.plan('normal', await ephemeralValues(job));
  const { outputs } = readPlanFile(await readFile(job.directory.layout.planFile));
  return { outcome: 'evaluated', outputs };
}
