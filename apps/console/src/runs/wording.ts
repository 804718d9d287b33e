import { isPartial, type RunSummary, timeSpent } from '#contracts';
import { duration } from '../ui/time.js';

export function runTitle(run: RunSummary): string {
  return isPartial(run) ? `Partial ${kindOf(run).toLowerCase()}` : kindOf(run);
}

function kindOf({ operation, mode, destroy, rollbackFrom }: RunSummary): string {
  if (rollbackFrom) return 'Rollback';
  if (mode === 'drift') return 'Drift check';
  if (mode === 'push') return 'State push';
  if (mode === 'refresh-only') return operation === 'plan' ? 'Refresh plan' : 'Refresh';
  if (destroy) return operation === 'plan' ? 'Destroy plan' : 'Destroy';
  return operation === 'plan' ? 'Plan' : 'Apply';
}

export function startedBy({ author, mode }: RunSummary): string {
  return author ?? (mode === 'drift' ? 'the schedule' : 'a change upstream');
}

/** Shorter waits are only the pauses between jobs. */
const NOTABLE_WAIT_SECONDS = 2;

export function timeTaken(run: RunSummary): string | undefined {
  const spent = timeSpent(run);
  if (!spent) return undefined;
  const [working, waiting] = [duration(spent.working * 1000), duration(spent.waiting * 1000)];
  return spent.waiting < NOTABLE_WAIT_SECONDS ? working : `${working} at work, ${waiting} waiting`;
}
