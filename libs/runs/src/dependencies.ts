import { isFinal, ProblemError } from '#contracts';
import { shellWord } from '#printable';
import { speaksFor } from './approval.js';
import type { Obstacle } from './events.js';
import type { ConfigurationFacts, Dependency, RunFacts } from './facts.js';

/** A configuration on its way to one deployment. */
interface Promotion {
  readonly stack: { readonly name: string };
  readonly deployment: { readonly name: string };
  readonly configuration: ConfigurationFacts;
}

/** A run waits only for another run, so it never waits for ever. It waits before it plans, so its plan is fresh. */
export function unmetDependency(run: RunFacts, dependencies: readonly Dependency[] = []): Obstacle | undefined {
  const hopeless = dependencies.find(isHopeless);
  if (hopeless) {
    const { cause, command } = whyUnmet(run, hopeless);
    return { type: 'abandon', reason: `${cause} Run "${command}", and then "stackd run retry ${run.id}".` };
  }
  const awaited = dependencies.find(isAwaited);
  if (!awaited) return undefined;
  const reason =
    `Waiting for deployment "${awaited.deployment}" to apply this configuration, in run ${awaited.run?.id}. ` +
    'If that run ends otherwise, this one is cancelled.';
  return { type: 'wait', reason, standsAside: true };
}

/** Whoever asks is told at once. */
export function refuseIfUnmet(promotion: Promotion, dependencies: readonly Dependency[]): void {
  const hopeless = dependencies.find(isHopeless);
  if (!hopeless) return;
  const { cause, command } = whyUnmet(promotion, hopeless);
  throw new ProblemError('dependency_not_applied', `${cause} To apply it there first: ${command}`);
}

/** Only an approver of a deployment can take a name out of its `depends_on`. */
export function refuseIfDropped(
  { deployment: { name }, configuration }: Promotion,
  dependsOn: { before: readonly string[]; after: readonly string[] },
): void {
  const dropped = dependsOn.before.find((each) => !dependsOn.after.includes(each));
  if (dropped === undefined || speaksFor(configuration, name)) return;
  throw new ProblemError(
    'forbidden',
    `Configuration ${configuration.id} takes "${dropped}" out of the depends_on of deployment "${name}", and its author, ` +
      `${configuration.author}, may not approve that deployment. To apply these files, upload them yourself.`,
  );
}

/** A run that was started with this one goes first, even where it only applies the configuration once more. */
function isAwaited({ standing, run }: Dependency): boolean {
  return run !== undefined && !isFinal(run.status) && (run.isSibling || standing !== 'applied');
}

function isHopeless(dependency: Dependency): boolean {
  const { standing, run } = dependency;
  return !isAwaited(dependency) && (standing !== 'applied' || run?.status === 'failed');
}

function whyUnmet(
  { stack, deployment, configuration }: Promotion,
  { deployment: other, standing, run }: Dependency,
): { cause: string; command: string } {
  const start = `Deployment "${deployment.name}" depends on "${other}"`;
  if (run && run.status !== 'applied')
    return { cause: `${start}, whose run ended as ${run.status}.`, command: `stackd run retry ${run.id}` };
  const state =
    standing === 'rolled-back' ? 'has rolled this configuration back' : 'has not applied all of this configuration';
  const command = `stackd apply --stack ${shellWord(stack.name)} --configuration ${configuration.id} --deployment ${shellWord(other)}`;
  return { cause: `${start}, which ${state}.`, command };
}
