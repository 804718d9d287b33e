import { lstatSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { ApplyTask, PlanTask } from '#contracts';
import type { State } from '#tfstate';
import { type FileChange, nameOf } from '../job-directory/file-changes.js';
import type { JobDirectory } from '../job-directory/job-directory.js';
import { readJobFile } from '../job-directory/job-file.js';
import { versionOf } from '../recovery/engine-state.js';
import type { Job } from './job.js';
import { packSavedPlan, type SavedPlan, unpackSavedPlan } from './saved-plan-format.js';

/** The server takes a saved plan of 256 MiB. The rest is for its index. */
const MAX_MIB = 240;
const MIB = 2 ** 20;

type Contents = Pick<SavedPlan<FileChange>, 'planFile' | 'files' | 'secrets' | 'lateSecrets' | 'served'>;

export function readWrittenPlanFile({ directory }: Job): Buffer {
  checkPlanFileSize(lstatSync(directory.layout.planFile, { throwIfNoEntry: false })?.size ?? 0);
  const planFile = readJobFile(directory.layout.planFile);
  if (!planFile) throw new Error("The engine's plan file is gone. A program that the configuration ran replaced it.");
  return planFile;
}

export async function savePlan(
  job: Job,
  { mode }: PlanTask,
  state: State | undefined,
  contents: Contents,
): Promise<void> {
  const facts = { mode, engine: job.assignment.engine, directory: job.directory.seen.path, state: versionOf(state) };
  const saved = await packSavedPlan({ ...facts, ...contents }, job.directory);
  await job.api.storeSavedPlan(saved, job.signal);
}

/** Refuses a plan that was made under other conditions than this job has. */
export async function fetchSavedPlan(job: Job, task: ApplyTask, state: State | undefined): Promise<SavedPlan> {
  const saved = unpackSavedPlan(await job.api.savedPlan(job.signal));
  const { engine } = job.assignment;
  if (saved.mode !== task.mode) {
    throw new Error(`The saved plan is of mode "${saved.mode}", not "${task.mode}". Plan again.`);
  }
  if (!isDeepStrictEqual(saved.state, versionOf(state))) {
    throw new Error('The state has changed since the plan was made. Plan again.');
  }
  if (task.mode === 'forget') return saved;

  if (!isDeepStrictEqual(saved.engine, engine)) {
    throw new Error(
      `The plan was made by ${saved.engine.name} ${saved.engine.version}, not ${engine.name} ${engine.version}. Plan again.`,
    );
  }
  if (saved.directory !== job.directory.seen.path) {
    throw new Error(
      `The plan was made in ${saved.directory}, but this worker would apply it in ${job.directory.seen.path}. ` +
        'A plan can depend on its path: leave --work-dir unset on workers without a sandbox, or give every worker the same --work-dir, and plan again.',
    );
  }
  return saved;
}

function checkPlanFileSize(size: number): void {
  if (size <= MAX_MIB * MIB) return;
  throw new Error(`The engine's plan file has ${inMib(size)}, and may have ${MAX_MIB} MiB. Split the component.`);
}

export function checkSavedPlanSize(directory: JobDirectory, planFile: Uint8Array, files: readonly FileChange[]): void {
  const total = files.reduce((sum, { size }) => sum + size, planFile.length);
  if (total <= MAX_MIB * MIB) return;
  const largest = files.reduce((a, b) => (b.size > a.size ? b : a));
  throw new Error(
    `The plan and the files that it wrote have ${inMib(total)}, and only ${MAX_MIB} MiB can be carried to an apply. ` +
      `The largest file is ${nameOf(largest.path, directory)}, with ${inMib(largest.size)}. ` +
      'Have the apply write it, or write it to $TMPDIR if the apply does not need it.',
  );
}

function inMib(bytes: number): string {
  return `${Math.ceil(bytes / MIB)} MiB`;
}
