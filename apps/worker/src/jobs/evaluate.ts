import { isOwnOutput } from '#engine';
import { planWithEngine } from './engine-plan.js';
import type { Outcome, Prepare } from './job.js';

export async function evaluate(prepare: Prepare): Promise<Outcome> {
  using job = await prepare();
  const { planned } = await planWithEngine(job, 'normal');
  job.slot.finish();
  return { outcome: 'evaluated', outputs: planned.outputs.filter(({ name }) => !isOwnOutput(name)) };
}
