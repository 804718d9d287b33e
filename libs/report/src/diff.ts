import type { Diff, ShownValue } from '#contracts';
import { longStringLines } from './long-string.js';
import { printable, quoted } from './printable.js';
import { SYMBOLS, hiddenNote, withContext } from './symbols.js';
import { dim, indent, keyText, pad, red, widest, yellow } from './text.js';

type Entry = Extract<Diff, { kind: 'object' }>['entries'][number];

/** These tell a reader which object is meant, so they are shown even when unchanged. */
const IDENTIFYING = new Set(['id', 'name']);
const PLACEHOLDERS = {
  null: 'null',
  unknown: '(known after apply)',
  sensitive: '(sensitive value)',
  'write-only': '(write-only attribute)',
};
const ARROW = yellow('->');

/** The lines between an object's braces. `whole` shows the unchanged attributes too. */
export function attributeLines(diff: Diff, whole: boolean): string[] {
  if (diff.kind !== 'object') return changeLines('', diff, whole);
  const isNewOrGone = diff.action === 'create' || diff.action === 'delete';
  const present = diff.entries.filter((entry) => !(isNull(entry.diff) && (isNewOrGone || isUnchanged(entry.diff))));
  const shown = present.filter((entry) => whole || !isUnchanged(entry.diff) || IDENTIFYING.has(entry.key));
  return [...entryLines(shown, whole), ...hiddenNote(present.length - shown.length, 'attribute')];
}

export function entryLines(entries: readonly Entry[], whole = false): string[] {
  const width = widest(entries.map(({ key }) => keyText(key)));
  return entries.flatMap(({ key, diff }) => {
    const lines = changeLines(`${pad(keyText(key), width)} = `, diff, whole);
    return diff.action === 'delete' ? append(lines, dim(' -> null'), diff) : noteReplacement(lines, diff);
  });
}

function changeLines(label: string, diff: Diff, whole: boolean): string[] {
  const [first = '', ...rest] = valueLines(diff, whole || diff.action === 'no-op');
  return [`${SYMBOLS[diff.action]} ${label}${first}`, ...rest];
}

/** The first line continues the line of its label. The others are indented from that line's symbol. */
function valueLines(diff: Diff, whole: boolean): string[] {
  switch (diff.kind) {
    case 'value':
      return scalarLines(diff);
    case 'object':
      return enclose('{', attributeLines(diff, whole), '}');
    case 'list': {
      const render = (item: Diff): string[] => append(changeLines('', item, whole), ',', item);
      const items = whole
        ? diff.items.flatMap(render)
        : withContext(diff.items, { noun: 'element', context: 1 }, render);
      return enclose('[', items, ']');
    }
    case 'swap': {
      const before = valueLines(diff.before, whole);
      const [first = '', ...rest] = valueLines(diff.after, whole);
      return [...before.slice(0, -1), `${before.at(-1)} ${ARROW} ${first}`, ...rest];
    }
  }
}

function scalarLines({ action, before, after }: Extract<Diff, { kind: 'value' }>): string[] {
  if (action !== 'update' || !before || !after) {
    const value = action === 'delete' ? before : (after ?? before);
    return (value?.kind === 'string' && longStringLines([value.text])) || [scalarText(value)];
  }
  if (before.kind === 'string' && after.kind === 'string') {
    const lines = longStringLines([before.text, after.text]);
    if (lines) return lines;
  }
  if (!('text' in before) && before.kind === after.kind) return [scalarText(after)];
  return [`${scalarText(before)} ${ARROW} ${scalarText(after)}`];
}

function scalarText(value: ShownValue = { kind: 'null' }): string {
  if (!('text' in value)) return PLACEHOLDERS[value.kind];
  return value.kind === 'string' ? quoted(value.text) : printable(value.text);
}

function enclose(opening: string, lines: readonly string[], closing: string): string[] {
  return lines.length === 0 ? [opening + closing] : [opening, ...indent(lines, 4), `  ${closing}`];
}

function append(lines: readonly string[], ending: string, diff: Diff): string[] {
  return noteReplacement(lines.with(-1, lines.at(-1) + ending), diff);
}

function noteReplacement(lines: string[], { forcesReplacement }: Diff): string[] {
  return forcesReplacement ? lines.with(0, `${lines[0]} ${red('# forces replacement')}`) : lines;
}

function isUnchanged({ action, forcesReplacement }: Diff): boolean {
  return action === 'no-op' && !forcesReplacement;
}

function isNull(diff: Diff): boolean {
  return diff.kind === 'value' && [diff.before, diff.after].every((side) => !side || side.kind === 'null');
}
