import { stripVTControlCharacters } from 'node:util';
import { printable, plural } from './printable.js';

// Users' text is only ever put in code, where no host reads markup, links, mentions or references.

const MAX_LINE_LENGTH = 1000;
/** The colour distinguishes a change's symbol from a line of a value that happens to start like one. */
const LEADING_SYMBOL = /^ *\p{Cc}\[3[123]m *([-+~])/u;

export function codeSpan(text: string): string {
  const line = printable(shortened(text)) || ' ';
  const ticks = '`'.repeat(longestRunOfTicks(line) + 1);
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}

/** Takes lines rendered for a terminal, and keeps as many as fit in `maxLength`. Empty if not even one does. */
export function codeBlock(language: 'diff' | 'text', rendered: readonly string[], maxLength: number): string {
  const lines = rendered.map((line) =>
    escapeGitLabCommand(shortened(language === 'diff' ? symbolFirst(line) : plain(line))),
  );
  const fence = '`'.repeat(lines.reduce((longest, line) => Math.max(longest, longestRunOfTicks(line) + 1), 3));
  const note = (left: number): string => `… ${plural(left, 'more line')} left out. The run has them all.`;
  const enclose = (body: readonly string[]): string => [fence + language, ...body, fence].join('\n');

  const whole = enclose(lines);
  if (whole.length <= maxLength) return lines.length > 0 ? whole : '';
  let used = enclose([note(lines.length)]).length;
  const kept = lines.findIndex((line) => (used += line.length + 1) > maxLength);
  return kept > 0 ? enclose([...lines.slice(0, kept), note(lines.length - kept)]) : '';
}

export function link(label: string, url: string | undefined): string {
  return url === undefined ? label : `[${label}](<${url.replace(/[\s<>|\\]/g, encodeURIComponent)}>)`;
}

function plain(line: string): string {
  return stripVTControlCharacters(line);
}

/** The hosts colour a line of a diff by its first column, and mark an update with `!`. */
function symbolFirst(line: string): string {
  const symbol = LEADING_SYMBOL.exec(line)?.[1];
  const text = plain(line);
  return symbol && text.startsWith(' ') ? symbol.replace('~', '!') + text.replace(symbol, ' ').slice(1) : text;
}

/** GitLab looks for quick actions such as `/merge`, and for `>>>`, with its own parser, which misreads code fences. */
function escapeGitLabCommand(line: string): string {
  return /^[/>`]/.test(line) ? ` ${line}` : line;
}

function shortened(line: string): string {
  if (line.length <= MAX_LINE_LENGTH) return line;
  return `${line.slice(0, MAX_LINE_LENGTH).replace(/[\ud800-\udbff]$/, '')}…`;
}

function longestRunOfTicks(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, { length }) => Math.max(longest, length), 0);
}
