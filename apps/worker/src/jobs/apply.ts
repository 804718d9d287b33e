import { writeFileSync } from 'node:fs';
import { type ApplyTask, ROOT_MODULE } from '#contracts';
import { outputsOfState } from '#engine';
import { replayChanges } from '../directory/file-changes.js';
import { makeRoomFor } from '../directory/sources.js';
import { Checkpoints } from '../recovery/checkpoints.js';
import { componentOutputs, fetchState, installState } from './component-state.js';
import { ephemeralValues, type Job, type Outcome } from './job.js';
import { fetchPlan } from './saved-plan.js';

export async function apply(job: Job, task: ApplyTask): Promise<Outcome> {
  const stored = await fetchState(job);
  const { planFile, files, secrets, lateSecrets, served } = await fetchPlan(job, task, stored);
  job.transcript.learn(secrets);
  job.transcript.expect(lateSecrets);

  using engine = await job.prepare({ state: stored, served });
  await replayChanges(files, job.directory);
  writeFileSync(job.directory.layout.planFile, planFile, { mode: 0o600 });
  writeFileSync(await makeRoomFor(job.directory, job.directory.fromRoot(ROOT_MODULE.lateFile)), task.lateValues);

  const checkpoints = await Checkpoints.start(job, await installState(job, task, stored));
  try {
    await engine.apply(await ephemeralValues(job));
    job.makeWay();
  } finally {
    await checkpoints.finish(engine.dumpedState);
  }
  const outputs = checkpoints.newest ? outputsOfState(checkpoints.newest) : [];
  return { outcome: 'applied', outputs: componentOutputs(task, outputs) };
}
