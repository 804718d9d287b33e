import { parseConditional } from './parse-expression.js';
import type { Scanner } from './scanner.js';
import type { Expression, Loop, ObjectItem } from './syntax.js';
import type { Token } from './tokens.js';

const INVALID_FOR = "Invalid 'for' expression";

export function parseTuple(scanner: Scanner): Expression {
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

export function parseObject(scanner: Scanner): Expression {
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

export function parseCall(scanner: Scanner, firstName: Token): Expression {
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
export function parseLoop(scanner: Scanner, summary: string): Loop {
  const first = scanner.expectName(summary, 'A name is required after "for". As a key, write "for" in quotes.');
  const second = scanner.accept(',') ? scanner.expectName(summary, 'A name is required after the comma.') : undefined;
  scanner.expect('in', summary, 'The keyword "in" is required after the names.');
  const collection = parseConditional(scanner);
  return second === undefined ? { valueName: first, collection } : { keyName: first, valueName: second, collection };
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
