import type { RootModule, UsedProvider } from '#contracts';
import { overruledPins } from '#providers';
import type { Job } from './job.js';

/** The job's root module, with the files that keep the engine from refusing these versions for a module's sake. */
export function withPinsOverruled(
  { assignment: { task }, transcript }: Job,
  provided: readonly UsedProvider[],
): RootModule {
  const { rootModule } = task;
  const overruled = rootModule.providers.flatMap((requirement) => {
    const version = provided.find(({ source }) => source === requirement.source)?.version;
    return version === undefined ? [] : overruledPins(requirement, version);
  });
  if (task.kind === 'plan') for (const { warning } of overruled) transcript.add(warning);
  return { ...rootModule, files: [...rootModule.files, ...overruled.map(({ override }) => override)] };
}
