import { diffArrays } from 'diff';
import { parse, stringify } from 'lossless-json';
import type { Diff } from '#contracts';
import { printableWithTabs } from './printable.js';
import { SYMBOLS, withContext } from './symbols.js';
import { indent } from './text.js';

/** Comparing costs the square of the edits. Past this, all old lines are shown as removed and all new ones as added. */
const MAX_EDITS = 2000;

interface Line {
  action: Diff['action'];
  text: string;
}

/** Line by line, for strings that hold JSON or several lines. Undefined for others. */
export function longStringLines(texts: readonly [string] | readonly [string, string]): string[] | undefined {
  const json = texts.map(prettyJson);
  if (json.every((text) => text !== undefined) && json[0] !== json[1]) return block('jsonencode(', json, ')');
  if (!texts.some((text) => text.trimEnd().includes('\n'))) return undefined;
  // A heredoc's last line break goes without saying, unless it is what changes.
  const trimmed = texts.every((text) => text.endsWith('\n')) ? texts.map((text) => text.slice(0, -1)) : texts;
  return block('<<-EOT', trimmed, 'EOT');
}

function block(opening: string, [first = '', second]: readonly string[], closing: string): string[] {
  const render = ({ action, text }: Line): string[] => [`${SYMBOLS[action]} ${printableWithTabs(text)}`];
  const body =
    second === undefined
      ? linesOf(first.split('\n'), 'no-op').flatMap(render)
      : withContext(compare(first.split('\n'), second.split('\n')), { noun: 'line', context: 3 }, render);
  return [opening, ...indent(body, 4), `  ${closing}`];
}

function compare(before: string[], after: string[]): Line[] {
  const parts = diffArrays(before, after, { maxEditLength: MAX_EDITS });
  if (!parts) return [...linesOf(before, 'delete'), ...linesOf(after, 'create')];
  return parts.flatMap(({ value, added, removed }) => linesOf(value, added ? 'create' : removed ? 'delete' : 'no-op'));
}

function linesOf(texts: readonly string[], action: Diff['action']): Line[] {
  return texts.map((text) => ({ action, text }));
}

function prettyJson(text: string): string | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    const pretty = stringify(parse(text), undefined, 2);
    return pretty?.includes('\n') ? pretty : undefined;
  } catch {
    return undefined;
  }
}
