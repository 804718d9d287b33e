import type { Diff, ResourceChange, ShownValue } from '#contracts';
import { compareLines, type Line } from './lines.js';

// The layout of a diff: what is shown, in what order, and what is only counted. Each output paints these rows.

/** Shown even when unchanged, since they identify the object. */
const IDENTIFYING = new Set(['id', 'name']);
/** How many unchanged neighbours are shown on each side of a change. */
const CONTEXT = { element: 1, line: 3 };
const BRACKETS = {
  object: { opening: '{', closing: '}' },
  list: { opening: '[', closing: ']' },
  json: { opening: 'jsonencode(', closing: ')' },
  heredoc: { opening: '<<-EOT', closing: 'EOT' },
};

type Entry = Extract<Diff, { kind: 'object' }>['entries'][number];

interface RowHead {
  action: Diff['action'];
  /** Only an attribute has one. */
  key?: string;
  forcesReplacement?: boolean;
}

interface ValueRow extends RowHead {
  kind: 'value';
  values: [only: ShownValue] | [before: ShownValue, after: ShownValue];
}

/** A collection, or a string that is compared line by line. */
interface BlockRow extends RowHead {
  kind: 'block';
  type: keyof typeof BRACKETS;
  opening: string;
  closing: string;
  rows: Row[];
}

/** A value that changes shape, as from a list to a string. */
interface SwapRow extends RowHead {
  kind: 'swap';
  before: ChangeRow;
  after: ChangeRow;
}

interface LineRow extends Line {
  kind: 'line';
}

/** Counts the unchanged items that are left out here. */
interface HiddenRow {
  kind: 'hidden';
  count: number;
  noun: 'attribute' | 'element' | 'line';
}

export type ChangeRow = ValueRow | BlockRow | SwapRow;
export type Row = ChangeRow | LineRow | HiddenRow;

/** Listing a forgotten object's attributes as removed would suggest that they are destroyed. */
export function showsAttributes({ actions, diff }: ResourceChange): boolean {
  return actions.join() !== 'forget' || diff.action === 'no-op';
}

/** The rows between an object's braces. */
export function attributeRows(diff: Diff, showUnchanged: boolean): Row[] {
  if (diff.kind !== 'object') return [rowOf(diff, showUnchanged)];
  const isOneSided = diff.action === 'create' || diff.action === 'delete';
  const present = diff.entries.filter((entry) => !(isNull(entry.diff) && (isOneSided || isUnchanged(entry.diff))));
  const shown = present.filter((entry) => showUnchanged || !isUnchanged(entry.diff) || IDENTIFYING.has(entry.key));
  return [...entryRows(shown, showUnchanged), ...hiddenRows(present.length - shown.length, 'attribute')];
}

/** One row for each entry, with none left out. */
export function entryRows(entries: readonly Entry[], showUnchanged = false): ChangeRow[] {
  return entries.map(({ key, diff }) => ({ ...rowOf(diff, showUnchanged), key }));
}

function rowOf(diff: Diff, showUnchanged: boolean): ChangeRow {
  const head = { action: diff.action, forcesReplacement: diff.forcesReplacement };
  // An unchanged value is shown for context, which a count of its parts would not give.
  const showAll = showUnchanged || diff.action === 'no-op';
  switch (diff.kind) {
    case 'object':
      return block(head, 'object', attributeRows(diff, showAll));
    case 'list': {
      const toRow = (item: Diff): Row => rowOf(item, showAll);
      return block(head, 'list', showAll ? diff.items.map(toRow) : withContext(diff.items, 'element', toRow));
    }
    case 'swap':
      return { ...head, kind: 'swap', before: rowOf(diff.before, showAll), after: rowOf(diff.after, showAll) };
    case 'value':
      return valueRow(head, sidesOf(diff), showAll);
  }
}

function valueRow(head: RowHead, values: ValueRow['values'], showUnchanged: boolean): ChangeRow {
  const [first, second] = values.map((value) => (value.kind === 'string' ? value.text : undefined));
  const compared = values.every(({ kind }) => kind === 'string') && compareLines(first ?? '', second);
  if (!compared) return { ...head, kind: 'value', values };
  const { isJson, lines } = compared;
  const toRow = (line: Line): Row => ({ ...line, kind: 'line' });
  const rows = showUnchanged || second === undefined ? lines.map(toRow) : withContext(lines, 'line', toRow);
  return block(head, isJson ? 'json' : 'heredoc', rows);
}

function sidesOf({ action, before, after }: Extract<Diff, { kind: 'value' }>): ValueRow['values'] {
  if (action !== 'update' || !before || !after) {
    const side = action === 'delete' ? before : (after ?? before);
    return [side ?? { kind: 'null' }];
  }
  const isSamePlaceholder = !('text' in before) && before.kind === after.kind;
  return isSamePlaceholder ? [after] : [before, after];
}

function block(head: RowHead, type: BlockRow['type'], rows: Row[]): BlockRow {
  return { ...head, kind: 'block', type, ...BRACKETS[type], rows };
}

/** The changes in a sequence, each with its nearest unchanged neighbours. */
function withContext<Item extends { action: Diff['action'] }>(
  items: readonly Item[],
  noun: keyof typeof CONTEXT,
  toRow: (item: Item) => Row,
): Row[] {
  const rows: Row[] = [];
  let hidden = 0;
  for (const [index, item] of items.entries()) {
    const near = items.slice(Math.max(0, index - CONTEXT[noun]), index + CONTEXT[noun] + 1);
    if (near.every(({ action }) => action === 'no-op')) {
      hidden++;
    } else {
      rows.push(...hiddenRows(hidden, noun), toRow(item));
      hidden = 0;
    }
  }
  return [...rows, ...hiddenRows(hidden, noun)];
}

function hiddenRows(count: number, noun: HiddenRow['noun']): HiddenRow[] {
  return count > 0 ? [{ kind: 'hidden', count, noun }] : [];
}

/** A write-only attribute is never in a state, so it cannot be known to be unchanged. */
function isUnchanged(diff: Diff): boolean {
  const isWriteOnly = diff.kind === 'value' && diff.after?.kind === 'write-only';
  return diff.action === 'no-op' && !diff.forcesReplacement && !isWriteOnly;
}

function isNull(diff: Diff): boolean {
  return diff.kind === 'value' && [diff.before, diff.after].every((side) => !side || side.kind === 'null');
}
