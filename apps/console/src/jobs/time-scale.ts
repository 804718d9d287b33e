/** Maps a moment to between 0 and 1, skipping the time when no job existed: a day's wait would flatten every bar. */
export function timeScale(jobs: readonly { queued: number; ended: number }[]): (moment: number) => number {
  const busy: { from: number; to: number }[] = [];
  for (const { queued, ended } of jobs.toSorted((a, b) => a.queued - b.queued)) {
    const last = busy.at(-1);
    if (last && queued <= last.to) last.to = Math.max(last.to, ended);
    else busy.push({ from: queued, to: ended });
  }
  const busyBefore = (moment: number): number =>
    busy.reduce((sum, { from, to }) => sum + Math.max(0, Math.min(moment, to) - from), 0);
  const total = busyBefore(Infinity) || 1;
  return (moment) => busyBefore(moment) / total;
}
