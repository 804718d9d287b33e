import type { PlanMode } from '#contracts';
import {
  EngineFailure,
  isOwnOutput,
  type PlanFile,
  type PlanOptions,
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

type WrittenPlan = Omit<EnginePlan, 'hasChanges'>;

/** The engines write a plan file even after most failures, with what they read and computed before it. */
export class PlanFailure extends EngineFailure {
  constructor(readonly written: WrittenPlan | undefined) {
    super('The plan failed.');
  }
}

/** Runs the plan, and gives the redactor the secrets that it found, even if it fails. */
export async function planWithEngine(
  job: PreparedJob,
  mode: Exclude<PlanMode, 'forget'>,
  options?: PlanOptions,
): Promise<EnginePlan> {
  try {
    const { hasChanges } = await job.engine.plan(mode, await ephemeralValues(job), options);
    return { hasChanges, ...readPlan(job) };
  } catch (error) {
    throw error instanceof EngineFailure ? new PlanFailure(await learnFromFailure(job)) : error;
  }
}

function readPlan(job: PreparedJob): WrittenPlan {
  const planFile = readWrittenPlanFile(job);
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

async function learnFromFailure(job: PreparedJob): Promise<WrittenPlan | undefined> {
  let written: WrittenPlan | undefined;
  try {
    written = readPlan(job);
    if (written.planned.archive.plan.resources.length === 0) return written;
    const secrets = sensitiveStringsOfPlan(await changesOf(job, written.planned));
    job.transcript.learn(secrets);
    return { ...written, secrets: [...written.secrets, ...secrets] };
  } catch (error) {
    job.logger.debug({ err: error }, 'The failed plan left no plan file to read');
    return written;
  }
}
