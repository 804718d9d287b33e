import type { Diff, ShownValue } from '#contracts';
import { attributeRows, type ChangeRow, type Row } from '#diff';

/** One line on the page. The list is flat so that a long diff can be shown a part at a time. */
export interface DiffLine {
  action: Diff['action'];
  depth: number;
  key?: string;
  /** A bracket, or a line of a long string. */
  text?: string;
  /** One value, or the old and the new. */
  values?: ShownValue[];
  /** The label of the button that shows a collapsed old value. */
  collapsed?: string;
  forcesReplacement?: boolean;
  hidden?: { count: number; noun: string };
}

export function diffLines(diff: Diff, isExpanded: boolean): DiffLine[] {
  return attributeRows(diff, isExpanded).flatMap((row) => linesOf(row, 0, isExpanded));
}

function linesOf(row: Row, depth: number, isExpanded: boolean): DiffLine[] {
  if (row.kind === 'hidden') return [{ action: 'no-op', depth, hidden: row }];
  if (row.kind === 'line') return [{ action: row.action, depth, text: row.text }];
  const { action, key, forcesReplacement } = row;
  const head = { action, depth, key, forcesReplacement };
  switch (row.kind) {
    case 'value':
      return [{ ...head, values: row.values }];
    case 'block': {
      if (row.rows.length === 0) return [{ ...head, text: row.opening + row.closing }];
      // A block that is created or deleted is coloured to its end.
      const blockAction = action === 'update' ? 'no-op' : action;
      const body = row.rows
        .map((each) => (each.kind === 'line' && action !== 'update' ? { ...each, action } : each))
        .flatMap((each) => linesOf(each, depth + 1, isExpanded));
      return [{ ...head, text: row.opening }, ...body, { action: blockAction, depth, text: row.closing }];
    }
    case 'swap': {
      const { before, after } = row;
      // A block of removed lines would look like a loss, although the value may come out the same.
      if (!isExpanded && after.kind === 'value' && after.values[0].kind === 'unknown')
        return [{ ...head, collapsed: collapsedText(before), values: after.values }];
      return [before, after].flatMap((side) => linesOf({ ...side, key, forcesReplacement }, depth, isExpanded));
    }
  }
}

function collapsedText(row: ChangeRow): string {
  return row.kind === 'block' && row.type === 'list' ? '[…]' : '{…}';
}
