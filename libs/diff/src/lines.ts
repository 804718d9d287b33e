import { diffArrays } from 'diff';
import { parse, stringify } from 'lossless-json';
import type { Diff } from '#contracts';

/** Comparing costs the square of the edits. Past this, all old lines are shown as removed and all new ones as added. */
const MAX_EDITS = 2000;

export interface Line {
  action: Diff['action'];
  text: string;
}

/** Line by line, for strings that hold JSON or several lines. Undefined for others. One string alone is unchanged. */
export function compareLines(first: string, second?: string): { isJson: boolean; lines: Line[] } | undefined {
  const texts = second === undefined ? [first] : [first, second];
  const json = texts.map(prettyJson);
  if (json.every((text) => text !== undefined) && json[0] !== json[1]) return { isJson: true, lines: compare(json) };
  if (!texts.some((text) => text.trimEnd().includes('\n'))) return undefined;
  // A heredoc implies its last line break, so that is shown only if it changes.
  const trimmed = texts.every((text) => text.endsWith('\n')) ? texts.map((text) => text.slice(0, -1)) : texts;
  return { isJson: false, lines: compare(trimmed) };
}

function compare(texts: readonly string[]): Line[] {
  const [before = [], after] = texts.map((text) => text.split('\n'));
  if (!after) return linesOf(before, 'no-op');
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
