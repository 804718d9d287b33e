import { type GitOutcome, type Hold, isFinal, type RunStatus, type RunSummary } from '#contracts';
import { plural, printable } from '#report';
import { fullAddress } from '#runs';
import type { CommitStatus } from './hosts/host.js';

type StatusSummary = Pick<CommitStatus, 'state' | 'description'>;

type Judged = Pick<RunSummary, 'status' | 'denied'>;
type Standing = RunStatus | 'denied';

/** GitHub's limit. */
const MAX_DESCRIPTION = 140;

export const WITHOUT_RUNS: Record<Exclude<GitOutcome, 'started'>, StatusSummary> = {
  untouched: { state: 'success', description: 'No file of this stack changed.' },
  invalid: { state: 'failure', description: 'The configuration has errors.' },
  fork: { state: 'failure', description: 'Not planned: this stack does not allow pull requests from forks.' },
  conflict: { state: 'failure', description: 'Not planned: it has conflicts with the target branch.' },
};

/** The statuses that most need a person come first. */
const WORDS: [Standing[], string][] = [
  [['denied'], 'denied by policy'],
  [['failed'], 'failed'],
  [['awaiting_approval'], 'awaiting approval'],
  [['queued', 'planning', 'approved', 'applying'], 'in progress'],
  [['stale'], 'stale'],
  [['discarded'], 'discarded'],
  [['cancelled'], 'cancelled'],
  [['planned'], 'planned'],
  [['applied'], 'applied'],
];

/** It holds no name, so it always fits. */
export function summaryOf(runs: readonly Judged[]): StatusSummary {
  const statuses = runs.map(standingOf);
  const counts = WORDS.flatMap(([meant, word]) => {
    const count = statuses.filter((status) => meant.includes(status)).length;
    return count > 0 ? [`${count} ${word}`] : [];
  });
  return {
    state: statuses.includes('denied') ? 'failure' : stateOf(runs.map(({ status }) => status)),
    description: `${plural(statuses.length, 'deployment')}: ${counts.join(', ')}.`,
  };
}

/** The page that the status links to has the whole list, and the import blocks. */
export function withHold({ state, description }: StatusSummary, hold: Hold): StatusSummary {
  const named =
    hold.atRisk.length > 0
      ? `At risk: ${hold.atRisk.map(fullAddress).join(', ')}`
      : 'A lost worker may still be applying.';
  // GitHub refuses a description with a character of four bytes.
  const whole = printable(`${description} On hold. ${named}`).replace(/[\u{10000}-\u{10ffff}]/gu, '?');
  return { state, description: whole.length > MAX_DESCRIPTION ? `${whole.slice(0, MAX_DESCRIPTION - 1)}…` : whole };
}

export function mostUrgent<Run extends Judged>(runs: readonly Run[]): Run | undefined {
  return WORDS.flatMap(([meant]) => runs.filter((run) => meant.includes(standingOf(run))))[0];
}

function standingOf({ status, denied }: Judged): Standing {
  return denied && (status === 'awaiting_approval' || status === 'failed') ? 'denied' : status;
}

function stateOf(statuses: readonly RunStatus[]): CommitStatus['state'] {
  if (statuses.includes('failed')) return 'failure';
  if (!statuses.every(isFinal)) return 'pending';
  return statuses.every((status) => status === 'planned' || status === 'applied') ? 'success' : 'cancelled';
}
