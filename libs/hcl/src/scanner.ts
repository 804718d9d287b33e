import { nestedTooDeeply, SyntaxFailure } from './failure.js';
import { MAX_NESTING_DEPTH } from './limits.js';
import type { SourceText, Span } from './source.js';
import { tokenAt, type Token } from './tokens.js';

type Newlines = 'significant' | 'ignored';

/** A place in the text. Tokens are cut on demand, because only the parser knows where a template resumes. */
export class Scanner {
  #offset = 0;
  #depth = 0;
  #newlines: Newlines;
  #ahead: Token | undefined;

  constructor(
    readonly source: SourceText,
    newlines: Newlines,
  ) {
    this.#newlines = newlines;
  }

  /** The end of what has been consumed. */
  get offset(): number {
    return this.#offset;
  }

  moveTo(offset: number): void {
    this.#offset = offset;
    this.#ahead = undefined;
  }

  peek(): Token {
    this.#ahead ??= tokenAt(this.source, this.#offset);
    while (this.#ahead.kind === 'newline' && this.#newlines === 'ignored') {
      this.#ahead = tokenAt(this.source, this.#ahead.end);
    }
    return this.#ahead;
  }

  next(): Token {
    const token = this.peek();
    this.moveTo(token.end);
    return token;
  }

  at(text: string): boolean {
    return this.peek().text === text;
  }

  accept(text: string): boolean {
    if (!this.at(text)) return false;
    this.next();
    return true;
  }

  expect(text: string, summary: string, detail: string): void {
    if (!this.accept(text)) this.fail(summary, detail);
  }

  expectName(summary: string, detail: string): string {
    if (this.peek().kind !== 'name') this.fail(summary, detail);
    return this.next().text;
  }

  skipNewlines(): void {
    while (this.peek().kind === 'newline') this.next();
  }

  /** Reads something one level deeper, under its own rule for newlines. */
  nested<Result>(newlines: Newlines | 'unchanged', read: () => Result): Result {
    if (this.#depth === MAX_NESTING_DEPTH) throw nestedTooDeeply(this.spanFrom(this.#offset - 1));
    const outer = this.#newlines;
    this.#depth++;
    if (newlines !== 'unchanged') this.#switchTo(newlines);
    try {
      return read();
    } finally {
      this.#depth--;
      this.#switchTo(outer);
    }
  }

  spanFrom(start: number): Span {
    return { source: this.source, start, end: this.#offset };
  }

  /** Completes a new node in place, which is quicker than spreading a span into it. */
  withSpanFrom<const Node extends object>(start: number, node: Node): Node & Span {
    return Object.assign(node, this.spanFrom(start));
  }

  fail(summary: string, detail: string, span: Span = this.peek()): never {
    throw new SyntaxFailure(span, summary, detail);
  }

  /** At the end of the file, the useful place to show is the bracket that was left open. */
  failIfUnclosed(opening: Token, summary: string): void {
    if (this.peek().kind !== 'end') return;
    this.fail(summary, `This "${opening.text}" is still open at the end of the file. Check the nesting.`, opening);
  }

  #switchTo(newlines: Newlines): void {
    this.#newlines = newlines;
    this.#ahead = undefined;
  }
}
