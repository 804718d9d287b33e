import { asSyntaxFailure, checkSize, problemOf } from './failure.js';
import { FileText } from './file-text.js';
import { BodyReader } from './parse-body.js';
import { parseConditional } from './parse-expression.js';
import { Scanner } from './scanner.js';
import type { SourceText } from './source.js';
import type { Body, Expression, SyntaxProblem } from './syntax.js';

/** There is a body only if there are no problems. */
export interface ParsedFile {
  body?: Body;
  problems: SyntaxProblem[];
}

const MAX_PROBLEMS = 20;

export function parseNative(text: string, filename: string): ParsedFile {
  const source = new FileText(text, filename);
  try {
    checkSize(source);
  } catch (error) {
    return { problems: [problemOf(error)] };
  }
  return parseFile(source);
}

export function parseExpression(
  text: string,
  filename: string,
): { expression?: Expression; problems: SyntaxProblem[] } {
  const source = new FileText(text, filename);
  try {
    checkSize(source);
    return { expression: parseWholeExpression(source), problems: [] };
  } catch (error) {
    return { problems: [problemOf(error)] };
  }
}

export function parseWholeExpression(source: SourceText): Expression {
  const scanner = new Scanner(source, 'ignored');
  const expression = parseConditional(scanner);
  if (scanner.peek().kind !== 'end') {
    scanner.fail('Extra characters after expression', 'The expression is complete before this point.');
  }
  return expression;
}

export function parseFile(source: SourceText): ParsedFile {
  const scanner = new Scanner(source, 'significant');
  const reader = new BodyReader(scanner);
  const problems: SyntaxProblem[] = [];
  while (scanner.offset < source.text.length && problems.length < MAX_PROBLEMS) {
    try {
      const { kind } = scanner.peek();
      if (kind === 'newline' || kind === 'end') scanner.next();
      else reader.readItem();
    } catch (error) {
      problems.push(problemOf(error));
      scanner.moveTo(nextTopLevelBlock(source.text, Math.max(scanner.offset, asSyntaxFailure(error).span.start)));
    }
  }
  return problems.length > 0 ? { problems } : { body: reader.bodyFrom(0), problems };
}

// After a mistake, brackets can no longer be counted, so the layout has to tell where the broken block ends.
function nextTopLevelBlock(text: string, offset: number): number {
  const unindentedBrace = /^\}\s*\n(?=[\w#/])/gm;
  unindentedBrace.lastIndex = offset;
  return unindentedBrace.test(text) ? unindentedBrace.lastIndex : text.length;
}
