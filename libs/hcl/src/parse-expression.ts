import { isDecimal } from './decimal.js';
import { nestedTooDeeply, SyntaxFailure } from './failure.js';
import { MAX_NESTING_DEPTH } from './limits.js';
import type { Scanner } from './scanner.js';
import type { BinaryOperator, Expression, Loop, ObjectItem, TemplatePart } from './syntax.js';
import { type Piece, removeSharedIndent, type Sequence, trimEnd, trimStart } from './template-pieces.js';
import { heredocText, quotedText, type TextReader } from './template-text.js';
import type { Token } from './tokens.js';

const LOOSEST_FIRST: BinaryOperator[][] = [
  ['||'],
  ['&&'],
  ['==', '!='],
  ['<', '<=', '>', '>='],
  ['+', '-'],
  ['*', '/', '%'],
];

const OPERATORS = new Map<string, { operator: BinaryOperator; precedence: number }>(
  LOOSEST_FIRST.flatMap((operators, precedence) => operators.map((operator) => [operator, { operator, precedence }])),
);

// Chains of conditionals, operators and steps are all read in loops, so that their length costs no stack.
export function parseConditional(scanner: Scanner): Expression {
  const branches: { condition: Expression; whenTrue: Expression }[] = [];
  let last = parseBinary(scanner, 0);
  while (scanner.accept('?')) {
    branches.push({ condition: last, whenTrue: scanner.nested('unchanged', () => parseConditional(scanner)) });
    scanner.expect(':', 'Missing false expression in conditional', 'A conditional has the form "test ? yes : no".');
    last = parseBinary(scanner, 0);
  }
  return branches.reduceRight<Expression>(
    (whenFalse, branch) => scanner.withSpanFrom(branch.condition.start, { kind: 'conditional', ...branch, whenFalse }),
    last,
  );
}

function parseBinary(scanner: Scanner, minimumPrecedence: number): Expression {
  let left = parseUnary(scanner);
  for (;;) {
    const found = OPERATORS.get(scanner.peek().text);
    if (!found || found.precedence < minimumPrecedence) return left;
    scanner.next();
    const right = parseBinary(scanner, found.precedence + 1);
    left = scanner.withSpanFrom(left.start, { kind: 'binary', operator: found.operator, left, right });
  }
}

function parseUnary(scanner: Scanner): Expression {
  const prefixes: Token[] = [];
  while (scanner.at('-') || scanner.at('!')) prefixes.push(scanner.next());
  return prefixes.reduceRight<Expression>(
    (operand, { text, start }) => ({
      kind: 'unary',
      operator: text === '-' ? '-' : '!',
      operand,
      ...scanner.spanFrom(start),
    }),
    parseSteps(scanner, parseTerm(scanner)),
  );
}

function parseSteps(scanner: Scanner, term: Expression): Expression {
  let target = term;
  let inAttributeSplat = false;
  for (;;) {
    if (scanner.accept('[')) {
      target = parseBracketStep(scanner, target);
      inAttributeSplat = false;
    } else if (scanner.accept('.')) {
      if (inAttributeSplat && scanner.at('*')) {
        scanner.fail('Nested splat expression not allowed', 'One ".*" cannot follow another. Use "[*]" for both.');
      }
      target = parseDotStep(scanner, target);
      inAttributeSplat ||= target.kind === 'splat';
    } else {
      return target;
    }
  }
}

function parseBracketStep(scanner: Scanner, target: Expression): Expression {
  if (scanner.accept('*')) {
    scanner.expect(']', 'Missing close bracket on splat index', 'A splat is written "[*]".');
    return scanner.withSpanFrom(target.start, { kind: 'splat', target });
  }
  return scanner.nested('ignored', () => {
    const key = parseConditional(scanner);
    scanner.expect(']', 'Missing close bracket on index', 'An index must end with "]".');
    return scanner.withSpanFrom(target.start, { kind: 'index', target, key });
  });
}

function parseDotStep(scanner: Scanner, target: Expression): Expression {
  if (scanner.accept('*')) return scanner.withSpanFrom(target.start, { kind: 'splat', target });
  const token = scanner.peek();
  if (token.kind === 'number') {
    if (token.text.includes('.')) {
      scanner.fail('Invalid legacy index syntax', 'Indexes after a dot cannot be chained. Use brackets, as in [0][1].');
    }
    return scanner.withSpanFrom(target.start, { kind: 'index', target, key: parseNumber(scanner) });
  }
  const name = scanner.expectName('Invalid attribute name', 'An attribute name is required after a dot.');
  return scanner.withSpanFrom(target.start, { kind: 'attribute', target, name });
}

function parseTerm(scanner: Scanner): Expression {
  const { kind, text, start } = scanner.peek();
  if (kind === 'name') return parseName(scanner);
  if (kind === 'number') return parseNumber(scanner);
  if (kind === 'heredoc' || text === '"') return parseTemplate(scanner);
  if (text === '[') return parseTuple(scanner);
  if (text === '{') return parseObject(scanner);
  if (text === '(') return parseParentheses(scanner);
  if (kind === 'end') scanner.fail('Missing expression', 'The text ends where an expression should start.');
  if (scanner.source.text.startsWith('<<', start)) {
    scanner.fail('Invalid heredoc', 'A heredoc opens with a name, as in <<EOT, and not even a space may follow it.');
  }
  const found = kind === 'newline' ? 'the end of the line' : `"${text}"`;
  return scanner.fail('Invalid expression', `Expected the start of an expression, but found ${found}.`);
}

function parseName(scanner: Scanner): Expression {
  const token = scanner.next();
  if (scanner.at('(') || scanner.at('::')) return parseCall(scanner, token);
  const { text, source, start, end } = token;
  if (text === 'null') return { kind: 'null', source, start, end };
  if (text === 'true' || text === 'false') return { kind: 'bool', value: text === 'true', source, start, end };
  return { kind: 'variable', name: text, source, start, end };
}

function parseNumber(scanner: Scanner): Expression {
  if (!isDecimal(scanner.peek().text)) {
    scanner.fail('Invalid number literal', 'This is not a number. If it is text, such as a version, put it in quotes.');
  }
  const { text, source, start, end } = scanner.next();
  return { kind: 'number', value: text, source, start, end };
}

function parseParentheses(scanner: Scanner): Expression {
  const { start } = scanner.next();
  return scanner.nested('ignored', () => {
    const inner = parseConditional(scanner);
    scanner.expect(')', 'Unbalanced parentheses', 'Expected ")" to end the expression.');
    return scanner.withSpanFrom(start, { kind: 'parentheses', inner });
  });
}

const INVALID_FOR = "Invalid 'for' expression";

function parseTuple(scanner: Scanner): Expression {
  const opening = scanner.next();
  return scanner.nested('ignored', () => {
    if (scanner.accept('for')) return parseFor(scanner, opening);
    const items: Expression[] = [];
    while (!scanner.accept(']')) {
      items.push(parseConditional(scanner));
      scanner.failIfUnclosed(opening, 'Unterminated tuple constructor expression');
      if (!scanner.at(']')) scanner.expect(',', 'Missing item separator', 'Expected a comma before the next item.');
    }
    return scanner.withSpanFrom(opening.start, { kind: 'tuple', items });
  });
}

function parseObject(scanner: Scanner): Expression {
  const opening = scanner.next();
  const loop = scanner.nested('ignored', () => (scanner.accept('for') ? parseFor(scanner, opening) : undefined));
  if (loop) return loop;
  return scanner.nested('significant', () => {
    const items: ObjectItem[] = [];
    for (scanner.skipNewlines(); !scanner.accept('}'); scanner.skipNewlines()) {
      scanner.failIfUnclosed(opening, 'Unterminated object constructor expression');
      items.push(parseObjectItem(scanner));
    }
    return scanner.withSpanFrom(opening.start, { kind: 'object', items });
  });
}

function parseObjectItem(scanner: Scanner): ObjectItem {
  const key = parseConditional(scanner);
  if (!scanner.accept(':')) {
    scanner.expect('=', 'Missing key/value separator', 'Expected "=" and a value. A key with spaces goes in quotes.');
  }
  const value = parseConditional(scanner);
  const { kind, text } = scanner.peek();
  if (kind !== 'newline' && kind !== 'end' && text !== '}') {
    scanner.expect(',', 'Missing attribute separator', 'Expected a newline or a comma before the next attribute.');
  }
  return { key, value };
}

function parseCall(scanner: Scanner, firstName: Token): Expression {
  let name = firstName.text;
  while (scanner.accept('::')) {
    name += `::${scanner.expectName('Missing function name', 'A name is required after "::".')}`;
  }
  const nameSpan = scanner.spanFrom(firstName.start);
  const opening = scanner.peek();
  scanner.expect('(', 'Missing open parenthesis', 'A name with "::" is a function, so "(" must follow it.');
  return scanner.nested('ignored', () => {
    const items: Expression[] = [];
    let expandsLast = false;
    while (!scanner.accept(')')) {
      items.push(parseConditional(scanner));
      expandsLast = scanner.accept('...');
      scanner.failIfUnclosed(opening, 'Unterminated function call');
      if (scanner.at(')')) continue;
      if (expandsLast) scanner.fail('Missing closing parenthesis', 'Only the last argument can be expanded by "...".');
      scanner.expect(',', 'Missing argument separator', 'Expected a comma before the next argument.');
    }
    return scanner.withSpanFrom(firstName.start, { kind: 'call', name, nameSpan, arguments: items, expandsLast });
  });
}

/** What follows `for`, in an expression and in a template alike. */
function parseLoop(scanner: Scanner, summary: string): Loop {
  const { start } = scanner.peek();
  const first = scanner.expectName(summary, 'A name is required after "for". As a key, write "for" in quotes.');
  const second = scanner.accept(',') ? scanner.expectName(summary, 'A name is required after the comma.') : undefined;
  const names = scanner.spanFrom(start);
  scanner.expect('in', summary, 'The keyword "in" is required after the names.');
  const collection = parseConditional(scanner);
  return {
    ...(second === undefined ? { valueName: first } : { keyName: first, valueName: second }),
    names,
    collection,
  };
}

function parseFor(scanner: Scanner, opening: Token): Expression {
  const buildsObject = opening.text === '{';
  const closing = buildsObject ? '}' : ']';
  const loop = parseLoop(scanner, INVALID_FOR);
  scanner.expect(':', INVALID_FOR, 'A colon is required after the collection.');
  const key = buildsObject ? parseConditional(scanner) : undefined;
  if (buildsObject) scanner.expect('=>', INVALID_FOR, 'Building an object takes "key => value".');
  const value = parseConditional(scanner);
  if (!buildsObject && (scanner.at('=>') || scanner.at('...'))) {
    scanner.fail(INVALID_FOR, 'Keys and grouping build an object. Use braces in place of the square brackets.');
  }
  const grouped = scanner.accept('...');
  const condition = scanner.accept('if') ? parseConditional(scanner) : undefined;
  scanner.expect(closing, INVALID_FOR, `Expected "${closing}" to end the expression.`);
  return scanner.withSpanFrom(opening.start, { kind: 'for', ...loop, key, value, condition, grouped });
}

interface OpenDirective {
  piece: Piece;
  outer: TemplatePart[];
  /** The other branch of an `if`, until its `else` is met. */
  otherwise?: TemplatePart[];
}

function parseTemplate(scanner: Scanner): Expression {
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
