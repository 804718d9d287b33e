import { ProblemError } from '#contracts';
import { someOf } from '#printable';
import type { ApprovedPlan, ConfigurationFacts, RunFacts } from './facts.js';
import { RUN_KINDS, type RunKind } from './kinds.js';

type StackPolicy = RunFacts['stack'];

/** Whoever may only plan uploads a speculative configuration, which nobody may apply. */
export function refuseIfSpeculative(kind: RunKind, { id, author, speculative }: ConfigurationFacts): void {
  if (!speculative || !RUN_KINDS[kind].applies) return;
  throw new ProblemError(
    'speculative_configuration',
    `Configuration ${id} can only be planned, since ${author} uploaded it without the approve role. To apply these files, upload them yourself.`,
  );
}

/** Whether the role of the configuration's author was for this deployment. */
export function speaksFor({ authorDeployments }: ConfigurationFacts, deployment: string): boolean {
  return authorDeployments?.includes(deployment) ?? true;
}

/** An approver of the deployment vouches for code by uploading it, or by starting a run that applies it. */
export function isSpeculative(kind: RunKind, configuration: ConfigurationFacts, deployment: string): boolean {
  const isAdopted = RUN_KINDS[kind].applies || kind === 'drift';
  return configuration.speculative || !(isAdopted || speaksFor(configuration, deployment));
}

/** Also without `autoApprove`: a rule may approve the run, and one without changes needs no approval at all. */
export function roleToStart(kind: RunKind): 'plan' | 'approve' {
  return RUN_KINDS[kind].applies ? 'approve' : 'plan';
}

export function roleToCancel(run: { operation: string; author: string | null }, actor: string): 'plan' | 'approve' {
  return run.operation === 'plan' && run.author === actor ? 'plan' : 'approve';
}

export function allowsAutoApprove({ separateApprover }: StackPolicy): boolean {
  return !separateApprover;
}

export function refuseAutoApprove(stack: StackPolicy): void {
  if (allowsAutoApprove(stack)) return;
  throw new ProblemError(
    'forbidden',
    `Stack "${stack.name}" requires an approver other than the author. Leave out --auto-approve.`,
  );
}

/** Whether a run that was asked for with `autoApprove` gets it. A plan has nothing to approve, and keeps the flag. */
export function keepsAutoApprove(kind: RunKind): boolean {
  const { applies, approvers, destroys } = RUN_KINDS[kind];
  return applies ? approvers.includes('request') : destroys !== 'always';
}

/** Whether a round must be approved, by a person or by a rule, before it is applied. */
export function needsApproval(run: RunFacts, { changed }: { changed: boolean }): boolean {
  const { applies, approvers } = RUN_KINDS[run.kind];
  const isApprovedInAdvance =
    run.autoApprove && approvers.includes('request') && allowsAutoApprove(run.stack) && !isOutsidersDestroy(run);
  return applies && changed && !isApprovedInAdvance;
}

/** Whoever approves an apply in advance does not expect a `destroy = true` from somebody without a role here. */
function isOutsidersDestroy({ kind, destroy, configuration, deployment }: RunFacts): boolean {
  return destroy && RUN_KINDS[kind].destroys === 'declared' && !speaksFor(configuration, deployment.name);
}

/** The author writes the configuration's rules, so they stand in for no second person, and for no role that the author lacks. */
export function rulesMayApprove({ kind, stack, configuration, deployment }: RunFacts): boolean {
  const isAuthorEnough = !stack.separateApprover && speaksFor(configuration, deployment.name);
  return RUN_KINDS[kind].approvers.includes('rules') && isAuthorEnough;
}

export function whyOnlyAPerson(run: RunFacts): string | undefined {
  const { kind, configuration, deployment } = run;
  const { approvers } = RUN_KINDS[kind];
  if (approvers.length === 0)
    return 'Its deployment block was deleted, so only a person can approve this destroy. If the block was renamed, discard this run, and use "stackd deployment rename".';
  if (!approvers.includes('rules') || speaksFor(configuration, deployment.name)) return undefined;
  const consequence = isOutsidersDestroy(run) ? 'only a person can approve its destroy = true' : 'no rule in it counts';
  return `${configuration.author} uploaded this configuration and may not approve this deployment, so ${consequence}.`;
}

/** What keeps someone with the approve role from approving this run. */
export function conflictOfInterest(
  { author, uploader }: { author: string | null; uploader?: string },
  { separateApprover }: Pick<StackPolicy, 'separateApprover'>,
  actor: string,
): string | undefined {
  if (!separateApprover) return undefined;
  if (actor === author) return 'started this run';
  return actor === uploader ? 'uploaded its configuration' : undefined;
}

export function refuseIfAuthor({ id, author, configuration, stack }: RunFacts, actor: string): void {
  const conflict = conflictOfInterest({ author, uploader: configuration.author }, stack, actor);
  if (!conflict) return;
  throw new ProblemError(
    'forbidden',
    `Stack "${stack.name}" requires an approver other than the author, and ${actor} ${conflict}. Ask someone else to run: stackd run approve ${id}`,
  );
}

/** Whether an approval of this run has to be looked at again, with `doubtAbout`, before it is applied. */
export function mayBeInDoubt({ wasAtRisk, deployment }: RunFacts): boolean {
  return wasAtRisk.length > 0 || deployment.restored;
}

interface Doubt {
  readonly reason: string;
  /** What is left of `wasAtRisk`: the next approval is given in the knowledge of the rest. */
  readonly wasAtRisk: string[];
}

/** An approved plan goes back to a person if it may create what exists, and its approver could not have known. */
export function doubtAbout(run: RunFacts, { approver, creations }: ApprovedPlan): Doubt | undefined {
  const wasAtRisk = new Set(run.wasAtRisk);
  const again = creations.filter((address) => wasAtRisk.delete(address));
  if (again.length > 0) {
    const reason =
      `This run was started before the hold ended, and would create what was at risk: ${someOf(again)}. ` +
      'Approve it if that does not exist. Otherwise discard it, and import.';
    return { reason, wasAtRisk: [...wasAtRisk] };
  }
  const isByPerson = approver !== null && !(run.origin === 'commit' && approver === run.author);
  if (!run.deployment.restored || creations.length === 0 || isByPerson) return undefined;
  const reason =
    'The database was restored or moved, so the state may lack what was applied since the copy was made. ' +
    'Approve this plan if what it creates does not exist.';
  return { reason, wasAtRisk: [...wasAtRisk] };
}
