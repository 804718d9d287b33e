import { isOwnOutput } from '#engine';
import { planWithEngine } from './engine-plan.js';
import type { Job, Outcome } from './job.js';

export async function evaluate(job: Job): Promise<Outcome> {
  using engine = await job.prepare();
  const { planned } = await planWithEngine(job, engine, 'normal');
  job.makeWay();
  return { outcome: 'evaluated', outputs: planned.outputs.filter(({ name }) => !isOwnOutput(name)) };
}
