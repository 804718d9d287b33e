import { isPartial, type RunSummary } from '#contracts';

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
