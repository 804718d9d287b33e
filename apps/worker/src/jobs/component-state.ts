import { writeFile } from 'node:fs/promises';
import type { ApplyTask, NamedValue, PlanTask } from '#contracts';
import { isOwnOutput, sensitiveStringsOfState, wrapState } from '#engine';
import { parseState, type State, writeState } from '#tfstate';
import type { Job, PreparedJob } from './job.js';

type ComponentTask = PlanTask | ApplyTask;

export function storedState({ assignment: { state } }: Job): State | undefined {
  return state === undefined ? undefined : parseState(state);
}

/** Gives the engine the stored state, and returns it as the engine will find it. */
export async function installState(job: PreparedJob, task: ComponentTask, plain?: State): Promise<State | undefined> {
  if (!plain) return undefined;
  const wrapped = wrapState(plain, {
    engine: job.assignment.engine.name,
    providerSources: task.rootModule.providers.map(({ source }) => source),
    inputs: task.recordedInputs,
  });
  job.transcript.learn(sensitiveStringsOfState(wrapped, job.schemas));
  await writeFile(job.directory.layout.stateFile, writeState(wrapped), { mode: 0o600 });
  return wrapped;
}

/** The component's own outputs among the root module's, with the nulls that the engine leaves out or untyped. */
export function componentOutputs(task: ComponentTask, rootOutputs: NamedValue[]): NamedValue[] {
  if (task.mode === 'destroy') return [];
  const outputs = new Map(rootOutputs.filter(({ name }) => !isOwnOutput(name)).map((each) => [each.name, each]));
  for (const { name, sensitive, nullType = 'dynamic' } of task.outputs) {
    const found = outputs.get(name);
    if (found && !(found.value.kind === 'null' && found.value.type === 'dynamic')) continue;
    outputs.set(name, { name, sensitive: found?.sensitive ?? sensitive, value: { kind: 'null', type: nullType } });
  }
  return [...outputs.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}
