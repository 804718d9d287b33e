import type { Diff, ShownValue } from '#contracts';
import type { ChangeRow, Row } from '#diff';
import { keyText, plural, printable, printableWithTabs, quoted } from './printable.js';
import { dim, green, indent, pad, red, widest, yellow } from './text.js';

export const SYMBOLS: Record<Diff['action'], string> = {
  create: green('+'),
  update: yellow('~'),
  delete: red('-'),
  'no-op': ' ',
};
const PLACEHOLDERS = {
  null: 'null',
  unknown: '(known after apply)',
  sensitive: '(sensitive value)',
  'write-only': '(write-only attribute)',
};
const ARROW = yellow('->');

/** Paints the rows of a diff as Terraform does. `separator` follows each value, as the comma in a list. */
export function renderRows(rows: readonly Row[], separator = ''): string[] {
  const keyWidth = widest(rows.map((row) => ('key' in row && row.key !== undefined ? keyText(row.key) : '')));
  return rows.flatMap((row) => {
    if (row.kind === 'hidden') return [dim(`  # (${plural(row.count, `unchanged ${row.noun}`)} hidden)`)];
    if (row.kind === 'line') return [`${SYMBOLS[row.action]} ${printableWithTabs(row.text)}`];
    return changeLines(row, keyWidth, separator);
  });
}

function changeLines(row: ChangeRow, keyWidth: number, separator: string): string[] {
  const { action, key, forcesReplacement } = row;
  const label = key === undefined ? '' : `${pad(keyText(key), keyWidth)} = `;
  const ending = key !== undefined && action === 'delete' ? dim(' -> null') : separator;
  const value = valueLines(row);
  const [first, ...rest] = value.with(-1, value.at(-1) + ending);
  const note = forcesReplacement ? ` ${red('# forces replacement')}` : '';
  return [`${SYMBOLS[action]} ${label}${first}${note}`, ...rest];
}

/** The first line continues the line of its label. The others are indented from that line's symbol. */
function valueLines(row: ChangeRow): string[] {
  switch (row.kind) {
    case 'value':
      return [row.values.map(valueText).join(` ${ARROW} `)];
    case 'block': {
      const body = renderRows(row.rows, row.type === 'list' ? ',' : '');
      return body.length === 0 ? [row.opening + row.closing] : [row.opening, ...indent(body, 4), `  ${row.closing}`];
    }
    case 'swap': {
      const before = valueLines(row.before);
      const [first, ...rest] = valueLines(row.after);
      return [...before.with(-1, `${before.at(-1)} ${ARROW} ${first}`), ...rest];
    }
  }
}

function valueText(value: ShownValue): string {
  if (!('text' in value)) return PLACEHOLDERS[value.kind];
  return value.kind === 'string' ? quoted(value.text) : printable(value.text);
}
