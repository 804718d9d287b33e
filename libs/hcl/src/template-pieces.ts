import { parseLoop } from './parse-collection.js';
import { parseConditional } from './parse-expression.js';
import type { Scanner } from './scanner.js';
import type { Span } from './source.js';
import type { Expression, Loop } from './syntax.js';
import { trimEnd, trimStart } from './template-space.js';
import type { TextReader } from './template-text.js';

type Sequence =
  | { kind: 'interpolation'; expression: Expression }
  | { kind: 'if'; condition: Expression }
  | { kind: 'for'; loop: Loop }
  | { kind: 'else' | 'endif' | 'endfor' };

/** A template is first read flat, since strip markers and heredoc indents take no notice of directives' nesting. */
export type Piece = Span & (Sequence | { kind: 'text'; value: string });

export function readPieces(scanner: Scanner, readText: TextReader): Piece[] {
  const { text } = scanner.source;
  const pieces: Piece[] = [];
  let stripsNext = false;
  for (;;) {
    const start = scanner.offset;
    if (text.startsWith('${', start) || text.startsWith('%{', start)) {
      const stripsPrevious = text[start + 2] === '~';
      const previous = pieces.at(-1);
      if (stripsPrevious && previous?.kind === 'text') previous.value = trimEnd(previous.value);
      scanner.moveTo(start + (stripsPrevious ? 3 : 2));
      scanner.nested('ignored', () => {
        const sequence = text[start] === '$' ? readInterpolation(scanner) : readDirective(scanner);
        stripsNext = scanner.next().text === '~}';
        pieces.push(scanner.withSpanFrom(start, sequence));
      });
    } else {
      const value = readText();
      if (value === undefined) return pieces;
      pieces.push(scanner.withSpanFrom(start, { kind: 'text', value: stripsNext ? trimStart(value) : value }));
      stripsNext = false;
    }
  }
}

function readInterpolation(scanner: Scanner): Sequence {
  const expression = parseConditional(scanner);
  if (atClosingBrace(scanner)) return { kind: 'interpolation', expression };
  const unclosed = scanner.at('"') || scanner.peek().kind === 'end';
  return scanner.fail(
    unclosed ? 'Unclosed template interpolation sequence' : 'Extra characters after interpolation expression',
    'Expected "}" to end the interpolation. If this is text for another language, write "$${" in place of "${".',
  );
}

function readDirective(scanner: Scanner): Sequence {
  const directive = readDirectiveContent(scanner);
  if (atClosingBrace(scanner)) return directive;
  return scanner.fail(`Extra characters in ${directive.kind} marker`, 'Expected "}" to end the directive.');
}

function readDirectiveContent(scanner: Scanner): Sequence {
  const keyword = scanner.next();
  switch (keyword.text) {
    case 'if':
      return { kind: 'if', condition: parseConditional(scanner) };
    case 'for':
      return { kind: 'for', loop: parseLoop(scanner, "Invalid 'for' directive") };
    case 'else':
    case 'endif':
    case 'endfor':
      return { kind: keyword.text };
    default:
      return scanner.fail(
        'Invalid template directive',
        'Expected if, else, endif, for or endfor. If this is plain text, write "%%{" in place of "%{".',
        keyword,
      );
  }
}

function atClosingBrace(scanner: Scanner): boolean {
  return scanner.at('}') || scanner.at('~}');
}
