import type { PlanMode } from '#contracts';
import {
  EngineFailure,
  isOwnOutput,
  type PlanFile,
  readPlanFile,
  sensitiveStringsOfOutputs,
  sensitiveStringsOfPlan,
  sensitiveStringsOfState,
} from '#engine';
import { ephemeralValues, type PreparedJob } from './job.js';
import { changesOf } from './review.js';
import { readWrittenPlanFile } from './saved-plan.js';

export interface EnginePlan {
  hasChanges: boolean;
  planFile: Buffer;
  planned: PlanFile;
  /** The sensitive strings of its outputs and its refreshed state. */
  secrets: string[];
}

/** Runs the plan, and gives the redactor the secrets that it found, even if it fails. */
export async function planWithEngine(
  job: PreparedJob,
  mode: Exclude<PlanMode, 'forget'>,
  replace?: readonly string[],
): Promise<EnginePlan> {
  try {
    const { hasChanges } = await job.engine.plan(mode, await ephemeralValues(job), replace);
    return { hasChanges, ...(await readPlan(job)) };
  } catch (error) {
    if (error instanceof EngineFailure) await learnFromFailure(job);
    throw error;
  }
}

async function readPlan(job: PreparedJob): Promise<Omit<EnginePlan, 'hasChanges'>> {
  const planFile = await readWrittenPlanFile(job);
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

/** The engines write a plan file even after a failure, with what they read and computed before it. */
async function learnFromFailure(job: PreparedJob): Promise<void> {
  try {
    const { planned } = await readPlan(job);
    if (planned.archive.plan.resources.length === 0) return;
    job.transcript.learn(sensitiveStringsOfPlan(await changesOf(job, planned)));
  } catch (error) {
    job.logger.debug({ err: error }, 'The failed plan left no plan file to read');
  }
}
