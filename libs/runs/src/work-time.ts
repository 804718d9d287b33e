/** For how long at least one of these jobs ran. */
export function secondsAtWork(jobs: readonly { startedAt: Date | null; finishedAt: Date | null }[]): number {
  const spans = jobs.flatMap(({ startedAt, finishedAt }) =>
    startedAt && finishedAt ? [{ from: startedAt.getTime(), to: finishedAt.getTime() }] : [],
  );
  let [total, countedTo] = [0, -Infinity];
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    total += Math.max(0, to - Math.max(from, countedTo));
    countedTo = Math.max(countedTo, to);
  }
  return total / 1000;
}
