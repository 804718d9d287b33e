import { isFinal, type GitOutcome, type RunStatus } from '#contracts';
import { plural } from '#report';
import type { CommitStatus } from './hosts/host.js';

type Verdict = Pick<CommitStatus, 'state' | 'description'>;

export const WITHOUT_RUNS: Record<Exclude<GitOutcome, 'started'>, Verdict> = {
  untouched: { state: 'success', description: 'No file of this stack changed.' },
  invalid: { state: 'failure', description: 'The configuration has errors.' },
  fork: { state: 'failure', description: 'Not planned: this stack does not allow pull requests from forks.' },
};

/** The statuses that most need a person come first. */
const WORDS: [RunStatus[], string][] = [
  [['failed'], 'failed'],
  [['awaiting_approval'], 'awaiting approval'],
  [['queued', 'planning', 'approved', 'applying'], 'in progress'],
  [['stale'], 'stale'],
  [['discarded'], 'discarded'],
  [['cancelled'], 'cancelled'],
  [['planned'], 'planned'],
  [['applied'], 'applied'],
];

/** It holds no name, so it always fits the 140 characters that GitHub allows. */
export function verdictOn(statuses: readonly RunStatus[]): Verdict {
  const counts = WORDS.flatMap(([meant, word]) => {
    const count = statuses.filter((status) => meant.includes(status)).length;
    return count > 0 ? [`${count} ${word}`] : [];
  });
  return { state: stateOf(statuses), description: `${plural(statuses.length, 'deployment')}: ${counts.join(', ')}.` };
}

export function mostUrgent<Run extends { status: RunStatus }>(runs: readonly Run[]): Run | undefined {
  return WORDS.flatMap(([meant]) => runs.filter(({ status }) => meant.includes(status)))[0];
}

function stateOf(statuses: readonly RunStatus[]): CommitStatus['state'] {
  if (statuses.includes('failed')) return 'failure';
  if (!statuses.every(isFinal)) return 'pending';
  return statuses.every((status) => status === 'planned' || status === 'applied') ? 'success' : 'cancelled';
}
