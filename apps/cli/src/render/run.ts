import type { Run, RunSummary } from '#contracts';
import { printable } from './printable.js';
import { componentNote, statusText, statusWithReason } from './status.js';
import { aligned, bold, dim, indent, paragraphs, time } from './text.js';

export function outcomeLine(run: Run): string {
  return `${bold(printable(run.deployment))}: ${outcomeText(run)} ${dim(`(${printable(run.id)})`)}`;
}

function outcomeText(run: Run): string {
  if (run.status !== 'applied' && run.status !== 'planned') return statusWithReason(run);
  if (!run.changed) return `${statusText(run.status)}, no changes`;
  const count = (action: string): number => run.changes.filter(({ actions }) => actions.includes(action)).length;
  const [add, change, destroy] =
    run.status === 'applied' ? ['added', 'changed', 'destroyed'] : ['to add', 'to change', 'to destroy'];
  const counts = `${count('create')} ${add}, ${count('update')} ${change}, ${count('delete')} ${destroy}`;
  return `${statusText(run.status)}, ${counts}`;
}

export function operationOf({ operation, destroy }: RunSummary): string {
  return destroy && operation !== 'destroy' ? `${operation} (destroy)` : operation;
}

export function renderRun(run: Run): string[] {
  const facts = [
    ['Run', run.id],
    ['Stack', run.stack],
    ['Deployment', run.deployment],
    ['Operation', operationOf(run)],
    ['Engine', run.engine && `${run.engine.name} ${run.engine.version}`],
    ['Providers', run.providers.map(({ source, version }) => `${source} ${version}`).join(', ')],
    ['Started by', run.author],
    ['Created', time(run.createdAt)],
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
