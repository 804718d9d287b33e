import { ProblemError } from '#contracts';
import { quoted, someOf } from '#printable';
import { conflictOfInterest } from './approval.js';
import type { RunFacts } from './facts.js';
import { RUN_KINDS, type RunKind } from './kinds.js';

/** A drift check only looks. A push is an admin's repair of a state, which plans no change and applies nothing. */
export function isSubjectToPolicy(kind: RunKind): boolean {
  const { mode } = RUN_KINDS[kind];
  return mode !== 'drift' && mode !== 'push';
}

export function describeDenial(policies: readonly string[]): string {
  return `Denied by ${namesOf(policies)}.`;
}

export function describePolicyChange(policies: readonly string[]): string {
  return `This plan was made before the latest change to ${namesOf(policies)}. Start a new run.`;
}

export function refuseIfDenied({ id, denied }: RunFacts): void {
  if (!denied) return;
  throw new ProblemError(
    'policy_denied',
    `A policy denied this plan. Mend it and start a new run, or ask an admin who is not its author to run: stackd run override ${id} --reason TEXT`,
  );
}

export function refuseOverride({ id, denied, author, configuration }: RunFacts, actor: string): void {
  if (!denied) throw new ProblemError('not_awaiting_approval', `Run ${id} has no denial to override.`);
  const conflict = conflictOfInterest({ author, uploader: configuration.author }, { separateApprover: true }, actor);
  if (!conflict) return;
  throw new ProblemError(
    'forbidden',
    `Only an admin other than the author may override a policy, and ${actor} ${conflict}.`,
  );
}

function namesOf(policies: readonly string[]): string {
  return `${policies.length === 1 ? 'policy' : 'policies'} ${someOf(policies.map(quoted))}`;
}
