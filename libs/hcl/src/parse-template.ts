import { nestedTooDeeply, SyntaxFailure } from './failure.js';
import { MAX_NESTING_DEPTH } from './limits.js';
import type { Scanner } from './scanner.js';
import type { Expression, TemplatePart } from './syntax.js';
import { readPieces, type Piece } from './template-pieces.js';
import { removeSharedIndent } from './template-space.js';
import { heredocText, quotedText } from './template-text.js';

interface OpenDirective {
  piece: Piece;
  outer: TemplatePart[];
  /** The other branch of an `if`, until its `else` is met. */
  otherwise?: TemplatePart[];
}

export function parseTemplate(scanner: Scanner): Expression {
  const opening = scanner.next();
  const heredoc = opening.kind === 'heredoc';
  const pieces = readPieces(scanner, heredoc ? heredocText(scanner, opening) : quotedText(scanner, opening));
  if (opening.text.startsWith('<<-')) removeSharedIndent(pieces);
  return scanner.withSpanFrom(opening.start, { kind: 'template', heredoc, parts: nestPieces(pieces) });
}

export function parseQuotedLabel(scanner: Scanner): string {
  const opening = scanner.next();
  const values = readPieces(scanner, quotedText(scanner, opening)).map((piece) => {
    if (piece.kind === 'text') return piece.value;
    return scanner.fail(
      'Invalid string literal',
      'A label is no template. Write "$${" or "%%{" for plain text.',
      piece,
    );
  });
  return values.join('');
}

export function nestPieces(pieces: readonly Piece[]): TemplatePart[] {
  const open: OpenDirective[] = [];
  let parts: TemplatePart[] = [];
  for (const piece of pieces) {
    switch (piece.kind) {
      case 'text':
        appendText(parts, piece.value);
        break;
      case 'interpolation':
        parts.push({ kind: 'interpolation', expression: piece.expression });
        break;
      case 'if':
      case 'for':
        parts = enter(open, parts, piece);
        break;
      default:
        parts = leave(open, piece);
    }
  }
  const unclosed = open.at(-1)?.piece;
  if (unclosed) {
    throw new SyntaxFailure(unclosed, 'Unexpected end of template', `This directive needs a %{ end${unclosed.kind} }.`);
  }
  return parts;
}

// Text that a strip marker has emptied stays a part: beside it, a lone interpolation is converted to a string.
function appendText(parts: TemplatePart[], value: string): void {
  const last = parts.at(-1);
  if (last?.kind === 'text') parts[parts.length - 1] = { kind: 'text', value: last.value + value };
  else parts.push({ kind: 'text', value });
}

function enter(open: OpenDirective[], outer: TemplatePart[], piece: Piece & { kind: 'if' | 'for' }): TemplatePart[] {
  if (open.length === MAX_NESTING_DEPTH) throw nestedTooDeeply(piece);
  const inner: TemplatePart[] = [];
  if (piece.kind === 'for') {
    outer.push({ kind: 'for', ...piece.loop, body: inner });
    open.push({ piece, outer });
  } else {
    const otherwise: TemplatePart[] = [];
    outer.push({ kind: 'if', condition: piece.condition, whenTrue: inner, whenFalse: otherwise });
    open.push({ piece, outer, otherwise });
  }
  return inner;
}

function leave(open: OpenDirective[], piece: Piece): TemplatePart[] {
  const innermost = open.pop();
  if (innermost?.otherwise && piece.kind === 'else') {
    open.push({ piece: innermost.piece, outer: innermost.outer });
    return innermost.otherwise;
  }
  if (innermost && piece.kind === `end${innermost.piece.kind}`) return innermost.outer;
  const detail = innermost ? `Expected %{ end${innermost.piece.kind} } here.` : 'No "if" or "for" is open here.';
  throw new SyntaxFailure(piece, `Unexpected ${piece.kind} directive`, detail);
}
