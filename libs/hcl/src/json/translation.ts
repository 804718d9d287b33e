import { lastAtMost } from '../sorted-search.js';
import { textOf, type Range, rangeOf, type SourceText, type Span } from '../source.js';
import type { JsonString } from './read-json.js';

/** The value of a JSON string, with the way back through its escapes to the file. */
export class StringContent implements SourceText {
  readonly text: string;
  readonly verbatim = false;
  readonly #node: JsonString;
  /** Where each escape ends, in the value and in the file. Both begin with the start of the content. */
  readonly #valueOffsets = [0];
  readonly #fileOffsets: number[];

  constructor(node: JsonString) {
    this.text = node.value;
    this.#node = node;
    this.#fileOffsets = [node.start + 1];
    let saved = 0;
    for (const { 0: escape, index } of textOf(node).matchAll(/\\(?:u.{4}|.)/g)) {
      this.#valueOffsets.push(index - saved);
      this.#fileOffsets.push(node.start + index + escape.length);
      saved += escape.length - 1;
    }
  }

  fileOffsetOf(offset: number): number {
    const index = lastAtMost(this.#valueOffsets, offset);
    return (this.#fileOffsets[index] ?? 0) + offset - (this.#valueOffsets[index] ?? 0);
  }

  locate(start: number, end: number): Range {
    return this.#node.source.locate(this.fileOffsetOf(start), this.fileOffsetOf(end));
  }
}

/** A stretch of the file, or of the content of one of its strings, from which some native text was made. */
interface Origin {
  span: Span;
  /** Whether the text is a copy, so that offsets inside it carry over. */
  copied: boolean;
}

/** Native text, built from a JSON file piece by piece. */
export class Translation implements SourceText {
  text = '';
  readonly verbatim = false;
  readonly #starts: number[] = [];
  readonly #origins: Origin[] = [];

  constructor(readonly file: SourceText) {}

  write(text: string, span: Span): void {
    this.#append(text, { span, copied: false });
  }

  /** Writes punctuation that stands for the first character of a span. */
  open(text: string, { source, start }: Span): void {
    this.write(text, { source, start, end: start + 1 });
  }

  /** Writes punctuation that stands for the last character of a span. */
  close(text: string, { source, end }: Span): void {
    this.write(text, { source, start: end - 1, end });
  }

  copy(span: Span): void {
    this.#append(textOf(span), { span, copied: true });
  }

  locate(start: number, end: number): Range {
    return rangeOf(this.fileSpanOf(start, end));
  }

  fileSpanOf(start: number, end: number): Span {
    const from = this.#fileOffsetOf(start, 'start');
    return { source: this.file, start: from, end: end > start ? Math.max(from, this.#fileOffsetOf(end, 'end')) : from };
  }

  #append(text: string, origin: Origin): void {
    this.#starts.push(this.text.length);
    this.#origins.push(origin);
    this.text += text;
  }

  #fileOffsetOf(offset: number, edge: 'start' | 'end'): number {
    const index = lastAtMost(this.#starts, edge === 'start' ? offset : offset - 1);
    const origin = this.#origins[index];
    if (!origin) return 0;
    const { span, copied } = origin;
    const inSource = copied ? span.start + offset - (this.#starts[index] ?? 0) : span[edge];
    return span.source instanceof StringContent ? span.source.fileOffsetOf(inSource) : inSource;
  }
}

/** The same stretch in the text of the file, which for JSON syntax is not the text that was parsed. */
export function spanInFile(span: Span): Span {
  return span.source instanceof Translation ? span.source.fileSpanOf(span.start, span.end) : span;
}
