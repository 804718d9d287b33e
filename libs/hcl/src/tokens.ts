import { SyntaxFailure } from './failure.js';
import type { SourceText, Span } from './source.js';

export interface Token extends Span {
  readonly kind: 'name' | 'number' | 'symbol' | 'heredoc' | 'newline' | 'end';
  readonly text: string;
}

const NAME = String.raw`[\p{ID_Start}_][\p{ID_Continue}\-]*`;
const WHOLE_NAME = new RegExp(`^${NAME}$`, 'u');

const PATTERNS: readonly (readonly [Token['kind'], RegExp])[] = [
  ['heredoc', new RegExp(String.raw`<<-?${NAME}\r?\n`, 'uy')],
  ['symbol', /[=!<>]=|=>|&&|\|\||::|\.\.\.|~\}|\/(?!\*)|[-+*%=<>!?:.,"()[\]{}]/y],
  ['name', new RegExp(NAME, 'uy')],
  ['newline', /\r?\n/y],
  // As greedy as HCL's own scanner, so that 1.2.3 is one bad number and not an index into 1.2.
  ['number', /\d+(?:\.*[eE][+-]?\d+|\.+\d+)*/y],
];

const FILLER = /[ \t]+|(?:#|\/\/)[^\n]*|\/\*[^]*?\*\//y;

const ADVICE: readonly (readonly [RegExp, summary: string, detail: string])[] = [
  [/\//, 'Unterminated comment', 'This comment has no closing "*/" before the end of the file.'],
  [/[&|^~]/, 'Unsupported operator', 'There are no bitwise operators. The logical ones are "&&", "||" and "!".'],
  [/['`‘’“”]/, 'Invalid character', 'Strings go between straight double quotes (").'],
  [/;/, 'Invalid character', 'Separate arguments and blocks with newlines, and items with commas.'],
  [/\r/, 'Invalid character', 'A carriage return alone does not end a line. Save the file with LF or CRLF line ends.'],
  [/\0|\uFFFD/, 'Invalid character encoding', 'Save the file as UTF-8.'],
];

export function isIdentifier(text: string): boolean {
  return WHOLE_NAME.test(text);
}

/** Where a sticky pattern's match at `offset` ends, or `offset` itself if there is none. */
export function endOfMatch(pattern: RegExp, text: string, offset: number): number {
  pattern.lastIndex = offset;
  return pattern.test(text) ? pattern.lastIndex : offset;
}

/** The first token at or after `offset`, past spaces and comments. */
export function tokenAt(source: SourceText, offset: number): Token {
  const { text } = source;
  let start = offset;
  for (let end; (end = endOfMatch(FILLER, text, start)) > start;) start = end;
  if (start === text.length) return { kind: 'end', text: '', source, start, end: start };
  for (const [kind, pattern] of PATTERNS) {
    const end = endOfMatch(pattern, text, start);
    if (end > start) return { kind, text: text.slice(start, end), source, start, end };
  }
  throw invalidCharacter(source, start);
}

export function invalidCharacter(source: SourceText, start: number): SyntaxFailure {
  const code = source.text.codePointAt(start) ?? 0;
  const character = String.fromCodePoint(code);
  const span = { source, start, end: start + character.length };
  const advice = ADVICE.find(([pattern]) => pattern.test(character));
  if (advice) return new SyntaxFailure(span, advice[1], advice[2]);
  const name = `U+${code.toString(16).toUpperCase().padStart(4, '0')}`;
  return new SyntaxFailure(span, 'Invalid character', `The character ${name} has no meaning here. Remove it.`);
}
