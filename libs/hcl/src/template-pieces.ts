import type { Span } from './source.js';
import type { Expression, Loop } from './syntax.js';

export type Sequence =
  | { kind: 'interpolation'; expression: Expression }
  | { kind: 'if'; condition: Expression }
  | { kind: 'for'; loop: Loop }
  | { kind: 'else' | 'endif' | 'endfor' };

/** A template is first read flat, since strip markers and heredoc indents take no notice of directives' nesting. */
export type Piece = Span & (Sequence | { kind: 'text'; value: string });

// HCL's white space is Unicode's. String.prototype.trim differs over U+0085 and U+FEFF.
const SPACE = /\p{White_Space}/u;

export function trimStart(text: string): string {
  return text.replace(/^\p{White_Space}+/u, '');
}

export function trimEnd(text: string): string {
  let end = text.length;
  while (SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

/** Takes off the indent that all lines of a `<<-` heredoc share. Blank lines neither count nor change. */
export function removeSharedIndent(pieces: readonly Piece[]): void {
  const lineOpeners: { value: string }[] = [];
  let shared = Infinity;
  let atLineStart = true;
  for (const piece of pieces) {
    const endsLine = piece.kind === 'text' && piece.value.endsWith('\n');
    if (atLineStart) {
      if (piece.kind !== 'text') return;
      const content = trimStart(piece.value);
      if (content !== '' || !endsLine) {
        shared = Math.min(shared, piece.value.length - content.length);
        lineOpeners.push(piece);
      }
    }
    atLineStart = endsLine;
  }
  for (const piece of lineOpeners) piece.value = piece.value.slice(shared);
}
