export interface Prioritisable {
  /** How many jobs wait behind it, in the longest chain. */
  readonly chainLength: number;
}

/**
 * Places new jobs among those of their run that are queued already: the longest chain first, and otherwise in turn.
 * Priorities count from 1 in every run, so the first jobs of a small run pass a large run's backlog.
 */
export function prioritised<Job extends Prioritisable>(
  added: readonly Job[],
  queued: readonly (Prioritisable & { readonly priority: number })[],
): { job: Job; priority: number }[] {
  const sorted = [
    ...queued.map(({ chainLength, priority }) => ({ chainLength, priority, job: undefined })),
    ...added.map((job) => ({ chainLength: job.chainLength, priority: 0, job })),
  ].sort((a, b) => Number(b.chainLength > a.chainLength) - Number(b.chainLength < a.chainLength));

  // A queued job keeps its priority as those ahead of it start, so position alone would let a new job pass it.
  let highestAhead = 0;
  return sorted.flatMap(({ job, priority }, position) => {
    highestAhead = Math.max(highestAhead, priority);
    return job ? [{ job, priority: Math.max(position + 1, highestAhead) }] : [];
  });
}
