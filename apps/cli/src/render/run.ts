import { countMoved, isPartial, type Run, type RunSummary } from '#contracts';
import { aligned, bold, dim, green, indent, paragraphs, printable, time, yellow } from '#report';
import { componentNote, statusText, statusWithReason } from './status.js';

export function outcomeLine(run: Run): string {
  return `${bold(printable(run.deployment))}: ${outcomeText(run)}${isPartial(run) ? yellow(', partial') : ''} ${dim(`(${printable(run.id)})`)}`;
}

function outcomeText(run: Run): string {
  if (run.status !== 'applied' && run.status !== 'planned') return statusWithReason(run);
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
  return `${statusText(run.status)}, ${imported}${counts}${moved}`;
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
  const facts = [
    ['Run', run.id],
    ['Stack', run.stack],
    ['Deployment', run.deployment],
    ['Operation', operationOf(run)],
    ['Configuration', run.configurationId],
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
  ].flatMap(([label, value]) => (value ? [[bold(label), printable(value)]] : []));
  const components = run.components.map((each) => [
    printable(each.component),
    statusText(each.status),
    componentNote(each),
  ]);
  return paragraphs([aligned([...facts, [bold('Status'), statusWithReason(run)]]), indent(aligned(components), 2)]);
}
