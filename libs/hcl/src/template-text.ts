import type { Scanner } from './scanner.js';
import { trimEnd, trimStart } from './template-pieces.js';
import { endOfMatch, invalidCharacter, type Token } from './tokens.js';

/** Consumes one run of literal text and gives its value, or consumes the template's end and gives nothing. */
export type TextReader = () => string | undefined;

// Runs end where those of HCL's scanner do, because a strip marker reaches no further than the run beside it.
const QUOTED_RUN = /(?:\$\$|%%)\{~?|[$%]|(?:[^$%"\\\r\n]+|\\[^\r\n])+/y;
const HEREDOC_RUN = /(?:(?:\$\$|%%)\{~?|[$%]|[^$%\r\n]*)(?:\r?\n)?/y;
const BARE_RUN = /(?:(?:\$\$|%%)\{~?|[$%]|[^$%\n]*)\n?/y;

const ESCAPE = /\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|[^])/gu;
const SHORT_ESCAPES: Record<string, string> = { '\\n': '\n', '\\r': '\r', '\\t': '\t', '\\"': '"', '\\\\': '\\' };

export function quotedText(scanner: Scanner, opening: Token): TextReader {
  const { text } = scanner.source;
  return () => {
    const start = scanner.offset;
    if (text[start] === '"') {
      scanner.moveTo(start + 1);
      return undefined;
    }
    const run = readRun(scanner, QUOTED_RUN);
    if (run !== '') return run.includes('\\') ? unescape(scanner, run, start) : run;
    if (!text.includes('\n', start)) {
      scanner.fail('Unterminated template string', 'This string has no closing quote.', opening);
    }
    return scanner.fail(
      'Invalid multi-line string',
      'A quoted string must end on the line where it starts. Add the closing quote, or use \\n or a heredoc for more lines.',
      scanner.spanFrom(opening.start),
    );
  };
}

export function heredocText(scanner: Scanner, opening: Token): TextReader {
  const { source } = scanner;
  const marker = opening.text.replace(/^<<-?/, '').trimEnd();
  return () => {
    const start = scanner.offset;
    if (start === source.text.length) {
      const detail = `This heredoc must end with a line that holds only ${marker}, and a newline after it.`;
      scanner.fail('Unterminated template string', detail, opening);
    }
    const run = readRun(scanner, HEREDOC_RUN);
    if (run === '') throw invalidCharacter(source, start);
    const isWholeLine = source.text[start - 1] === '\n' && run.endsWith('\n');
    if (!isWholeLine || trimEnd(trimStart(run)) !== marker) return run;
    // The newline after the marker is left to end the argument.
    scanner.moveTo(scanner.offset - (run.endsWith('\r\n') ? 2 : 1));
    return undefined;
  };
}

/** The text of a template that has no delimiters and no backslash escapes, as a JSON string is. */
export function bareText(scanner: Scanner): TextReader {
  return () => readRun(scanner, BARE_RUN) || undefined;
}

function readRun(scanner: Scanner, pattern: RegExp): string {
  const { text } = scanner.source;
  const start = scanner.offset;
  scanner.moveTo(endOfMatch(pattern, text, start));
  const isDoubled = text.startsWith('$${', start) || text.startsWith('%%{', start);
  return text.slice(isDoubled ? start + 1 : start, scanner.offset);
}

function unescape(scanner: Scanner, run: string, runStart: number): string {
  return run.replace(ESCAPE, (escape: string, offset: number) => {
    const character = SHORT_ESCAPES[escape] ?? characterOf(Number.parseInt(escape.slice(2), 16));
    if (character !== undefined) return character;
    const start = runStart + offset;
    return scanner.fail(
      'Invalid escape sequence',
      'The escapes are \\n, \\r, \\t, \\", and \\uNNNN or \\UNNNNNNNN for a Unicode character. Write a backslash as \\\\.',
      { source: scanner.source, start, end: start + escape.length },
    );
  });
}

function characterOf(code: number): string | undefined {
  const isSurrogate = code >= 0xd800 && code <= 0xdfff;
  return code <= 0x10ffff && !isSurrogate ? String.fromCodePoint(code) : undefined;
}
