import { compareLines } from '#diff';
import type { Diff, ShownValue } from '#contracts';

/** These tell a reader which object is meant, so they are shown even when unchanged. */
const IDENTIFYING = new Set(['id', 'name']);
const CONTEXT = { items: 1, lines: 3 };

/** One line of a diff. */
export interface Row {
  action: Diff['action'];
  depth: number;
  key?: string;
  /** A bracket, or a line of a long string. */
  text?: string;
  /** One value, or the old and the new. */
  values?: ShownValue[];
  /** Stands for an old value that is left out. */
  folded?: string;
  forcesReplacement?: boolean;
  /** Stands for so many unchanged things that are left out. */
  hidden?: { count: number; noun: string };
}

type Head = Pick<Row, 'depth' | 'key'>;

/** The attributes of an object. `whole` shows the unchanged ones too. */
export function attributeRows(diff: Diff, whole: boolean, depth = 0): Row[] {
  if (diff.kind !== 'object') return rowsOf(diff, { depth }, whole);
  const isNewOrGone = diff.action === 'create' || diff.action === 'delete';
  const present = diff.entries.filter((entry) => !(isNull(entry.diff) && (isNewOrGone || isUnchanged(entry.diff))));
  const shown = present.filter((entry) => whole || !isUnchanged(entry.diff) || IDENTIFYING.has(entry.key));
  return [
    ...shown.flatMap(({ key, diff: inner }) => rowsOf(inner, { depth, key }, whole || isUnchanged(inner))),
    ...hiddenRow(present.length - shown.length, 'attribute', depth),
  ];
}

function rowsOf(diff: Diff, { depth, key }: Head, whole: boolean): Row[] {
  const head: Row = { depth, key, action: diff.action, forcesReplacement: diff.forcesReplacement };
  const inner = depth + 1;
  switch (diff.kind) {
    case 'object':
      return enclose(head, '{', attributeRows(diff, whole, inner), '}');
    case 'list': {
      const render = (item: Diff): Row[] => rowsOf(item, { depth: inner }, whole || isUnchanged(item));
      const near = { noun: 'element', context: whole ? Infinity : CONTEXT.items, depth: inner };
      return enclose(head, '[', withContext(diff.items, near, render), ']');
    }
    case 'swap':
      return swapRows(head, diff, whole);
    case 'value':
      return valueRows(head, sidesOf(diff), whole);
  }
}

function swapRows(head: Row, { before, after }: Extract<Diff, { kind: 'swap' }>, whole: boolean): Row[] {
  // A block of removed lines would look like a loss, when the value may well come out the same.
  if (!whole && after.kind === 'value' && after.after?.kind === 'unknown')
    return [{ ...head, folded: before.kind === 'list' ? '[…]' : '{…}', values: [after.after] }];
  return [before, after].flatMap((side) => rowsOf({ ...side, forcesReplacement: head.forcesReplacement }, head, true));
}

function valueRows(head: Row, values: ShownValue[], whole: boolean): Row[] {
  const [first, second] = values.map((value) => (value.kind === 'string' ? value.text : undefined));
  const compared = values.every(({ kind }) => kind === 'string') && compareLines(first ?? '', second);
  if (!compared) return [{ ...head, values }];
  const depth = head.depth + 1;
  const isOneSided = second === undefined;
  const near = { noun: 'line', context: whole || isOneSided ? Infinity : CONTEXT.lines, depth };
  const lines = withContext(compared.lines, near, ({ action, text }) => [
    { action: isOneSided ? head.action : action, depth, text },
  ]);
  return compared.isJson ? enclose(head, 'jsonencode(', lines, ')') : enclose(head, '<<-EOT', lines, 'EOT');
}

function sidesOf({ action, before, after }: Extract<Diff, { kind: 'value' }>): ShownValue[] {
  if (action !== 'update' || !before || !after)
    return [(action === 'delete' ? before : (after ?? before)) ?? { kind: 'null' }];
  return !('text' in before) && before.kind === after.kind ? [after] : [before, after];
}

function enclose(head: Row, opening: string, body: Row[], closing: string): Row[] {
  if (body.length === 0) return [{ ...head, text: opening + closing }];
  const action = head.action === 'update' ? 'no-op' : head.action;
  return [{ ...head, text: opening }, ...body, { action, depth: head.depth, text: closing }];
}

/** The changes in a sequence, each with its nearest unchanged neighbours. */
function withContext<Item extends { action: Diff['action'] }>(
  items: readonly Item[],
  { noun, context, depth }: { noun: string; context: number; depth: number },
  render: (item: Item) => Row[],
): Row[] {
  if (context === Infinity) return items.flatMap(render);
  let hidden = 0;
  const rows = items.flatMap((item, index) => {
    const near = items.slice(Math.max(0, index - context), index + context + 1);
    const isFar = near.every(({ action }) => action === 'no-op');
    const shown = isFar ? [] : [...hiddenRow(hidden, noun, depth), ...render(item)];
    hidden = isFar ? hidden + 1 : 0;
    return shown;
  });
  return [...rows, ...hiddenRow(hidden, noun, depth)];
}

function hiddenRow(count: number, noun: string, depth: number): Row[] {
  return count > 0 ? [{ action: 'no-op', depth, hidden: { count, noun } }] : [];
}

/** A write-only attribute is never in a state, so it cannot be known to be unchanged. */
function isUnchanged(diff: Diff): boolean {
  const isWriteOnly = diff.kind === 'value' && diff.after?.kind === 'write-only';
  return diff.action === 'no-op' && !diff.forcesReplacement && !isWriteOnly;
}

function isNull(diff: Diff): boolean {
  return diff.kind === 'value' && [diff.before, diff.after].every((side) => !side || side.kind === 'null');
}
