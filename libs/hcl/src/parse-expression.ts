import { isDecimal } from './decimal.js';
import { parseCall, parseObject, parseTuple } from './parse-collection.js';
import { parseTemplate } from './parse-template.js';
import type { Scanner } from './scanner.js';
import type { BinaryOperator, Expression } from './syntax.js';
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
