import type { PlanMode } from '#contracts';
import {
  type Engine,
  EngineFailure,
  isOwnOutput,
  type PlanFile,
  readPlanFile,
  sensitiveStringsOfOutputs,
  sensitiveStringsOfPlan,
  sensitiveStringsOfState,
} from '#engine';
import { ephemeralValues, type Job } from './job.js';
import { changesOf } from './review.js';
import { writtenPlan } from './saved-plan.js';

export interface EnginePlan {
  hasChanges: boolean;
  planFile: Buffer;
  planned: PlanFile;
  /** Those of its outputs and its refreshed state. */
  secrets: string[];
}

/** Has the engine plan, and gives the redactor the secrets that this found, whether it succeeds or not. */
export async function planWithEngine(
  job: Job,
  engine: Engine,
  mode: Exclude<PlanMode, 'forget'>,
  replace?: readonly string[],
): Promise<EnginePlan> {
  try {
    const { hasChanges } = await engine.plan(mode, await ephemeralValues(job), replace);
    return { hasChanges, ...(await readPlan(job)) };
  } catch (error) {
    if (error instanceof EngineFailure) await learnFromFailure(job, engine);
    throw error;
  }
}

async function readPlan(job: Job): Promise<Omit<EnginePlan, 'hasChanges'>> {
  const planFile = await writtenPlan(job);
  const planned = readPlanFile(planFile);
  const secrets =
    job.assignment.task.kind === 'evaluate'
      ? // Its answers are all marked, whatever they hold.
        sensitiveStringsOfOutputs(planned.outputs.filter(({ name }) => isOwnOutput(name)))
      : [
          ...sensitiveStringsOfOutputs(planned.outputs),
          ...sensitiveStringsOfState(planned.refreshedState(), job.schemas),
        ];
  job.transcript.learn(secrets);
  return { planFile, planned, secrets };
}

/** The engines write a plan file even then, with all that they got as far as reading and computing. */
async function learnFromFailure(job: Job, engine: Engine): Promise<void> {
  try {
    const { planned } = await readPlan(job);
    if (planned.archive.plan.resources.length === 0) return;
    job.transcript.learn(sensitiveStringsOfPlan(await changesOf(job, engine, planned)));
  } catch (error) {
    job.logger.debug({ err: error }, 'The failed plan left no plan file to read');
  }
}
