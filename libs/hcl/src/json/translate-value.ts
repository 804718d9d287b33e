import { SyntaxFailure } from '../failure.js';
import { nestPieces, readPieces } from '../parse-expression.js';
import { parseWholeExpression } from '../parse-native.js';
import { quoteString, unicodeEscape } from '../quote.js';
import { Scanner } from '../scanner.js';
import { type Span, textOf } from '../source.js';
import type { Expression } from '../syntax.js';
import type { Piece } from '../template-pieces.js';
import { bareText } from '../template-text.js';
import type { JsonNode, JsonProperty, JsonString } from './read-json.js';
import { StringContent, type Translation } from './translation.js';

/** What the strings in a value are: templates, expressions without `${}`, or plain text. */
export type StringMode = 'template' | 'bare' | 'literal';

export function translateValue(out: Translation, node: JsonNode, mode: StringMode): void {
  switch (node.kind) {
    case 'string':
      return translateString(out, node, mode, 'value');
    case 'array':
      out.open('[', node);
      node.items.forEach((item, index) => {
        if (index > 0) out.open(', ', item);
        translateValue(out, item, mode);
      });
      return out.close(']', node);
    case 'object':
      out.open('{', node);
      translateProperties(out, node.properties, mode);
      return out.close('}', node);
    default:
      return out.copy(node);
  }
}

function translateProperties(out: Translation, properties: JsonProperty[], mode: StringMode): void {
  const seen = new Set<string>();
  for (const { name, value } of properties) {
    // Native syntax lets the last one win, which JSON syntax does not.
    if (seen.has(name.value)) {
      const detail = `This object already has an attribute named ${quoteString(name.value)}.`;
      throw new SyntaxFailure(name, 'Duplicate object attribute', detail);
    }
    if (seen.size > 0) out.open(', ', name);
    seen.add(name.value);
    translateString(out, name, mode, 'key');
    out.close(' = ', name);
    translateValue(out, value, mode);
  }
}

function translateString(out: Translation, node: JsonString, mode: StringMode, role: 'key' | 'value'): void {
  if (mode === 'bare' && !node.value.startsWith('${')) {
    // As a first key, the bare word would start a loop.
    if (role === 'key' && node.value === 'for') return out.write('"for"', node);
    return copyExpression(out, parseWholeExpression(new StringContent(node)), false);
  }
  if (mode === 'literal' || !/[$%]\{/.test(node.value)) return out.write(quoteString(node.value), node);

  const scanner = new Scanner(new StringContent(node), 'ignored');
  const pieces = readPieces(scanner, bareText(scanner));
  const [first, ...rest] = nestPieces(pieces);
  if (first?.kind === 'interpolation' && rest.length === 0)
    return copyExpression(out, first.expression, role === 'key');
  out.open('"', node);
  for (const piece of pieces) translatePiece(out, piece);
  out.close('"', node);
}

function copyExpression(out: Translation, expression: Expression, isComputedKey: boolean): void {
  const needsParentheses = isComputedKey || /\n|^for(?![\w-])/.test(textOf(expression));
  if (needsParentheses) out.open('(', expression);
  out.copy(expression);
  if (needsParentheses) out.close('\n)', expression);
}

function translatePiece(out: Translation, piece: Piece): void {
  if (piece.kind !== 'text') return copyWithoutStripMarkers(out, piece);
  // A last "$" or "%" could join what follows into an escape. Emptied text must still make the result a string.
  const text = quoteString(piece.value).slice(1, -1).replace(/[$%]$/, unicodeEscape);
  out.write(text || '${""}', piece);
}

// The markers have done their work already, and in a quoted string they would reach further.
function copyWithoutStripMarkers(out: Translation, sequence: Span): void {
  const { source, start, end } = sequence;
  const text = textOf(sequence);
  out.copy({ source, start, end: start + 2 });
  out.copy({ source, start: start + (text[2] === '~' ? 3 : 2), end: end - (text.endsWith('~}') ? 2 : 1) });
  out.close('}', sequence);
}
