export interface Waiting {
  /** How many jobs wait behind it, in the longest chain. */
  readonly urgency: number;
}

/**
 * Places new jobs among those of their run that are queued already: the longest chain first, and otherwise in turn.
 * Priorities count from 1 in every run, so the first jobs of a small run pass a large run's backlog.
 */
export function prioritised<Job extends Waiting>(
  added: readonly Job[],
  queued: readonly (Waiting & { readonly priority: number })[],
): { job: Job; priority: number }[] {
  const line = [
    ...queued.map(({ urgency, priority }) => ({ urgency, priority, job: undefined })),
    ...added.map((job) => ({ urgency: job.urgency, priority: 0, job })),
  ].sort((a, b) => Number(b.urgency > a.urgency) - Number(b.urgency < a.urgency));

  // A queued job keeps its number as the line moves up, so its place alone would let a new job pass it.
  let highestAhead = 0;
  return line.flatMap(({ job, priority }, place) => {
    highestAhead = Math.max(highestAhead, priority);
    return job ? [{ job, priority: Math.max(place + 1, highestAhead) }] : [];
  });
}
