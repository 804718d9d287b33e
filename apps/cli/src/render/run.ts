import { countMoved, isPartial, type Run, type RunSummary, timeSpent } from '#contracts';
import {
  aligned,
  bold,
  dim,
  duration,
  green,
  indent,
  paragraphs,
  printable,
  printableLines,
  time,
  yellow,
} from '#report';
import { componentNote, statusText, statusWithReason } from './status.js';

export function outcomeLines(run: Run): string[] {
  const line = `${bold(printable(run.deployment))}: ${outcomeText(run)}${isPartial(run) ? yellow(', partial') : ''} ${dim(`(${printable(run.id)})`)}`;
  return [line, ...commentLines(run)];
}

/** The reason of a run that a person stopped only repeats their comment. */
function endingText(run: Run): string {
  const { status, stoppedBy } = run;
  if (!stoppedBy) return statusWithReason(run);
  const by = `by ${printable(stoppedBy.actor)}`;
  if (status === 'cancelled' || status === 'discarded') return `${statusText(status)} ${by}`;
  return status === 'applying' ? `${statusText(status)}, being cancelled ${by}` : `${statusWithReason(run)} (${by})`;
}

function commentLines({ stoppedBy }: Run): string[] {
  return stoppedBy?.comment ? indent(printableLines(stoppedBy.comment), 2) : [];
}

function outcomeText(run: Run): string {
  if (run.status !== 'applied' && run.status !== 'planned') return endingText(run);
  if (run.mode === 'push') return printable(run.reason ?? 'pushed');
  if (run.mode === 'drift') return run.drifted ? yellow('drifted') : green('no drift');
  if (run.mode === 'refresh-only' && run.changed)
    return `${statusText(run.status)}, ${run.status === 'applied' ? 'states and outputs are up to date' : 'states or outputs are out of date'}`;
  if (!run.changed) return `${statusText(run.status)}, no changes`;
  const count = (action: string): number => run.changes.filter(({ actions }) => actions.includes(action)).length;
  const [add, change, destroy] =
    run.status === 'applied' ? ['added', 'changed', 'destroyed'] : ['to add', 'to change', 'to destroy'];
  const counts = `${count('create')} ${add}, ${count('update')} ${change}, ${count('delete')} ${destroy}`;
  const imports = run.components.reduce((sum, each) => sum + (each.counts?.import ?? 0), 0);
  const imported = imports > 0 ? `${imports} ${run.status === 'applied' ? 'imported' : 'to import'}, ` : '';
  const moved = run.moves ? `, ${countMoved(run.moves)} ${run.status === 'applied' ? 'moved' : 'to move'}` : '';
  const forgotten =
    count('forget') > 0 ? `, ${count('forget')} ${run.status === 'applied' ? 'forgotten' : 'to forget'}` : '';
  return `${statusText(run.status)}, ${imported}${counts}${moved}${forgotten}`;
}

export function operationOf(run: RunSummary): string {
  return (isPartial(run) ? 'partial ' : '') + kindOf(run);
}

function kindOf({ operation, mode, destroy, replace, changedOnly, rollbackFrom }: RunSummary): string {
  if (rollbackFrom) return 'rollback';
  if (mode === 'push') return 'state push';
  if (mode === 'drift') return 'drift check';
  if (mode === 'refresh-only') return `${operation} (refresh-only)`;
  if (replace.length > 0) return `${operation} (replace)`;
  if (changedOnly) return `${operation} (changed only)`;
  return destroy && operation !== 'destroy' ? `${operation} (destroy)` : operation;
}

export function renderRun(run: Run): string[] {
  const spent = timeSpent(run);
  const facts = [
    ['Run', run.id],
    ['Stack', run.stack],
    ['Deployment', run.deployment],
    ['Operation', operationOf(run)],
    ['Configuration', run.configurationId],
    ['Commit', run.commit],
    ['Rolls back', run.rollbackFrom],
    ['Retries', run.retryOf],
    ['Only', run.include.join(', ')],
    ['Excludes', run.exclude.join(', ')],
    ['Replaces', run.replace.join(', ')],
    ['Engine', run.engine && `${run.engine.name} ${run.engine.version}`],
    ['Providers', run.providers.map(({ source, version }) => `${source} ${version}`).join(', ')],
    ['Started by', run.author],
    ['Created', time(run.createdAt)],
    ...(run.overrides ?? []).map(({ round, actor, reason }) => [`Override ${round}`, `${actor}: ${reason}`]),
    ...run.approvals.map(({ round, approver, comment }) => [
      `Approval ${round}`,
      [approver, comment].filter(Boolean).join(': '),
    ]),
    ['Finished', run.finishedAt && time(run.finishedAt)],
    ['Took', spent && `${duration(spent.working)} at work, ${duration(spent.waiting)} waiting`],
  ].flatMap(([label, value]) => (value ? [[bold(label), printable(value)]] : []));
  const components = run.components.map((each) => [
    printable(each.component),
    statusText(each.status),
    componentNote(each),
  ]);
  const heading = [...aligned([...facts, [bold('Status'), endingText(run)]]), ...commentLines(run)];
  return paragraphs([heading, indent(aligned(components), 2)]);
}
