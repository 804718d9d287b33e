import { compareLines } from '#diff';
import { printableWithTabs } from './printable.js';
import { SYMBOLS, withContext } from './symbols.js';
import { indent } from './text.js';

/** Line by line, for strings that hold JSON or several lines. Undefined for others. */
export function longStringLines([first, second]: readonly [string] | readonly [string, string]): string[] | undefined {
  const compared = compareLines(first, second);
  if (!compared) return undefined;
  const { isJson, lines } = compared;
  const render = ({ action, text }: (typeof lines)[number]): string[] => [
    `${SYMBOLS[action]} ${printableWithTabs(text)}`,
  ];
  const body = second === undefined ? lines.flatMap(render) : withContext(lines, { noun: 'line', context: 3 }, render);
  return [isJson ? 'jsonencode(' : '<<-EOT', ...indent(body, 4), isJson ? '  )' : '  EOT'];
}
