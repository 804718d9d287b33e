import { parseConditional, parseQuotedLabel } from './parse-expression.js';
import type { Scanner } from './scanner.js';
import { rangeOf } from './source.js';
import type { Attribute, Block, Body } from './syntax.js';
import type { Token } from './tokens.js';

const ITEM_REQUIRED = 'Argument or block definition required';

/** Gathers the arguments and blocks of one body. */
export class BodyReader {
  readonly #scanner: Scanner;
  readonly #attributes = new Map<string, Attribute>();
  readonly #blocks: Block[] = [];

  constructor(scanner: Scanner) {
    this.#scanner = scanner;
  }

  /** One argument or block, which must be the last thing on its line. */
  readItem(): void {
    const scanner = this.#scanner;
    const name = readItemName(scanner);
    if (scanner.accept('=')) {
      this.#readAttribute(name);
      if (scanner.at(','))
        scanner.fail('Unexpected comma after argument', 'Put each argument on its own line, with no comma.');
      expectLineEnd(scanner, 'Missing newline after argument', 'An argument must be the last thing on its line.');
    } else {
      this.#blocks.push(parseBlock(scanner, name));
      expectLineEnd(scanner, 'Missing newline after block definition', 'A block must be the last thing on its line.');
    }
  }

  /** The inside of a block that opens and closes on one line. */
  readSoleAttribute(): void {
    const scanner = this.#scanner;
    const detail = 'A block on one line holds a single argument and then "}". Otherwise start a new line after "{".';
    const name = readItemName(scanner);
    scanner.expect('=', 'Argument definition required', detail);
    this.#readAttribute(name);
    if (!scanner.at('}')) scanner.fail('Invalid single-argument block definition', detail);
  }

  bodyFrom(start: number): Body {
    return this.#scanner.withSpanFrom(start, { attributes: [...this.#attributes.values()], blocks: this.#blocks });
  }

  #readAttribute(name: Token): void {
    const earlier = this.#attributes.get(name.text);
    if (earlier) {
      const detail = `The argument "${name.text}" was already set on line ${rangeOf(earlier).start.line}. Set it only once.`;
      this.#scanner.fail('Attribute redefined', detail, name);
    }
    const value = parseConditional(this.#scanner);
    this.#attributes.set(name.text, this.#scanner.withSpanFrom(name.start, { name: name.text, value }));
  }
}

function readItemName(scanner: Scanner): Token {
  if (scanner.at('"')) scanner.fail('Invalid argument name', 'Write the name of an argument without quotes.');
  if (scanner.peek().kind !== 'name') scanner.fail(ITEM_REQUIRED, 'Expected the name of an argument or a block here.');
  return scanner.next();
}

function expectLineEnd(scanner: Scanner, summary: string, detail: string): void {
  const { kind } = scanner.peek();
  if (kind !== 'newline' && kind !== 'end') scanner.fail(summary, detail);
}

function parseBlock(scanner: Scanner, type: Token): Block {
  const labels: string[] = [];
  while (scanner.at('"') || scanner.peek().kind === 'name') {
    labels.push(scanner.at('"') ? parseQuotedLabel(scanner) : scanner.next().text);
  }
  const header = scanner.spanFrom(type.start);
  if (!scanner.at('{')) {
    if (labels.length === 0)
      scanner.fail(ITEM_REQUIRED, 'Follow this name with "=" for an argument or "{" for a block.', type);
    scanner.fail('Invalid block definition', 'Expected "{" after the labels, on the same line and with no "=".');
  }
  const opening = scanner.next();
  const body = scanner.nested('significant', () => parseBlockBody(scanner, opening));
  return scanner.withSpanFrom(type.start, { type: type.text, labels, header, body });
}

function parseBlockBody(scanner: Scanner, opening: Token): Body {
  const reader = new BodyReader(scanner);
  const { kind, text } = scanner.peek();
  if (kind !== 'newline' && kind !== 'end' && text !== '}') reader.readSoleAttribute();
  for (scanner.skipNewlines(); !scanner.accept('}'); scanner.skipNewlines()) {
    scanner.failIfUnclosed(opening, 'Unclosed configuration block');
    reader.readItem();
  }
  return reader.bodyFrom(opening.start);
}
