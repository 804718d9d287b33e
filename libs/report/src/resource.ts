import type { ResourceChange } from '#contracts';
import { reasonText, attributeRows, showsAttributes } from '#diff';
import { renderRows } from './diff.js';
import { printable, quoted } from './printable.js';
import { bold, cyan, green, indent, red, yellow } from './text.js';

/** By the engine's list of actions. Each symbol is three columns wide. */
const ACTIONS: Record<string, { symbol: string; outcome: string }> = {
  create: { symbol: green('  +'), outcome: 'will be created' },
  read: { symbol: cyan(' <='), outcome: 'will be read during apply' },
  update: { symbol: yellow('  ~'), outcome: 'will be updated in-place' },
  delete: { symbol: red('  -'), outcome: `will be ${red('destroyed')}` },
  'delete,create': { symbol: `${red('-')}/${green('+')}`, outcome: `must be ${red('replaced')}` },
  'create,delete': { symbol: `${green('+')}/${red('-')}`, outcome: `must be ${red('replaced')}, the new one first` },
  forget: { symbol: red('  .'), outcome: 'will be forgotten, but not destroyed' },
  'create,forget': { symbol: `${green('+')}/${red('.')}`, outcome: 'will be created anew, and the old one forgotten' },
  'forget,create': { symbol: `${red('.')}/${green('+')}`, outcome: 'will be forgotten, and created anew' },
};

export function renderResource(change: ResourceChange): string[] {
  const { actions, reason, movedFrom, importing } = change;
  const action = ACTIONS[actions.join()];
  const moved = movedFrom && `from ${printable(movedFrom)}`;
  const noOpOutcome = importing ? 'will be imported' : moved ? `has moved ${moved}` : printable(actions.join(', '));
  const notes = [
    reason && printable(reasonText(reason)),
    moved && (action || importing) && `moved ${moved}`,
    importing?.id === undefined ? importing && action && 'imported first' : `imported from ${quoted(importing.id)}`,
  ];
  return [
    `  # ${subjectOf(change)} ${action?.outcome ?? noOpOutcome}`,
    ...notes.flatMap((note) => (note ? [`  # (${note})`] : [])),
    ...blockLines(change, action?.symbol),
  ];
}

export function renderDrift(change: ResourceChange): string[] {
  const outcome = change.actions.includes('delete') ? 'has been deleted' : 'has changed';
  return [`  # ${subjectOf(change)} ${outcome}`, ...blockLines(change, ACTIONS[change.actions.join()]?.symbol)];
}

function subjectOf({ address, deposed }: ResourceChange): string {
  return bold(printable(deposed ? `${address} (deposed object ${deposed})` : address));
}

function blockLines(change: ResourceChange, symbol = '   '): string[] {
  const { mode, type, name, diff, importing } = change;
  const opening = `${symbol} ${mode === 'data' ? 'data' : 'resource'} ${quoted(type)} ${quoted(name)} {`;
  const lines = showsAttributes(change) ? renderRows(attributeRows(diff, importing !== undefined)) : [];
  return lines.length === 0 ? [`${opening}}`] : [opening, ...indent(lines, 6), '    }'];
}
