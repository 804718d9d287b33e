import { writeFileSync } from 'node:fs';
import { type ApplyTask, ROOT_MODULE } from '#contracts';
import { outputsOfState } from '#engine';
import { replayChanges } from '../job-directory/file-changes.js';
import { clearPath } from '../job-directory/sources.js';
import type { StateSpool } from '../recovery/state-spool.js';
import { Checkpoints } from './checkpoints.js';
import { componentOutputs, installState, storedState } from './component-state.js';
import { ephemeralValues, type Job, type Outcome, type Prepare } from './job.js';
import { fetchSavedPlan } from './saved-plan.js';

export async function apply(unprepared: Job, task: ApplyTask, prepare: Prepare, spool: StateSpool): Promise<Outcome> {
  const stored = storedState(unprepared);
  const { planFile, files, secrets, lateSecrets, served } = await fetchSavedPlan(unprepared, task, stored);
  unprepared.transcript.learn(secrets);
  unprepared.transcript.expect(lateSecrets);

  using job = await prepare({ state: stored, served });
  await replayChanges(files, job.directory);
  writeFileSync(job.directory.layout.planFile, planFile, { mode: 0o600 });
  writeFileSync(await clearPath(job.directory, job.directory.fromRoot(ROOT_MODULE.lateFile)), task.lateValues);

  const checkpoints = await Checkpoints.start(job, spool, await installState(job, task, stored));
  try {
    await job.engine.apply(await ephemeralValues(job));
    job.slot.finish();
  } finally {
    await checkpoints.finish(job.engine.dumpedState);
  }
  const outputs = checkpoints.newest ? outputsOfState(checkpoints.newest) : [];
  return { outcome: 'applied', outputs: componentOutputs(task, outputs) };
}
