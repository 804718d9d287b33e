import { lstatSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { ApplyTask, PlanTask } from '#contracts';
import type { State } from '#tfstate';
import type { FileChange } from '../directory/file-changes.js';
import { readJobFile } from '../directory/job-file.js';
import { versionOf } from '../recovery/engine-state.js';
import { type Bundle, packBundle, unpackBundle } from './bundle.js';
import { checkPlanFileSize } from './bundle-limits.js';
import type { Job } from './job.js';

type Contents = Pick<Bundle<FileChange>, 'planFile' | 'files' | 'secrets' | 'lateSecrets'>;

export async function writtenPlan({ directory }: Job): Promise<Buffer> {
  checkPlanFileSize(lstatSync(directory.layout.planFile, { throwIfNoEntry: false })?.size ?? 0);
  const planFile = await readJobFile(directory.layout.planFile);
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
  const bundle = await packBundle({ ...facts, served: job.served, ...contents }, job.directory);
  await job.api.storeBundle(bundle, job.signal);
}

/** Refuses a plan that was made under other conditions than this job has. */
export async function fetchPlan(job: Job, task: ApplyTask, state: State | undefined): Promise<Bundle> {
  const bundle = unpackBundle(await job.api.bundle(job.signal));
  const { engine } = job.assignment;
  if (bundle.mode !== task.mode) {
    throw new Error(`The saved plan is of mode "${bundle.mode}", not "${task.mode}". Plan again.`);
  }
  if (!isDeepStrictEqual(bundle.state, versionOf(state))) {
    throw new Error('The state has changed since the plan was made. Plan again.');
  }
  if (task.mode === 'forget') return bundle;

  if (!isDeepStrictEqual(bundle.engine, engine)) {
    throw new Error(
      `The plan was made by ${bundle.engine.name} ${bundle.engine.version}, not ${engine.name} ${engine.version}. Plan again.`,
    );
  }
  if (bundle.directory !== job.directory.seen.path) {
    throw new Error(
      `The plan was made in ${bundle.directory}, but this worker would apply it in ${job.directory.seen.path}. ` +
        'A plan can depend on its path: leave --work-dir unset on workers without a sandbox, or give every worker the same --work-dir, and plan again.',
    );
  }
  return bundle;
}
