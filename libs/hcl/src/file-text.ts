import { lastAtMost } from './sorted-search.js';
import type { Position, Range, SourceText } from './source.js';

const graphemes = new Intl.Segmenter();

// Only these runs can hold characters of several code units. They are bounded because the segmenter is quadratic.
const NON_ASCII_RUN = /\p{ASCII}?\P{ASCII}{1,500}/gu;

/** A file as the user wrote it, less any byte-order mark. */
export class FileText implements SourceText {
  readonly text: string;
  readonly verbatim = true;
  readonly #filename: string;
  #lineStarts: number[] | undefined;

  constructor(text: string, filename: string) {
    this.text = text.replace(/^\uFEFF/, '');
    this.#filename = filename;
  }

  locate(start: number, end: number): Range {
    return { filename: this.#filename, start: this.#positionAt(start), end: this.#positionAt(end) };
  }

  #positionAt(offset: number): Position {
    this.#lineStarts ??= lineStartsOf(this.text);
    const line = lastAtMost(this.#lineStarts, offset);
    return { line: line + 1, column: countCharacters(this.text.slice(this.#lineStarts[line], offset)) + 1 };
  }
}

function lineStartsOf(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) starts.push(at + 1);
  return starts;
}

function countCharacters(text: string): number {
  let count = text.length;
  for (const [run] of text.matchAll(NON_ASCII_RUN)) count += [...graphemes.segment(run)].length - run.length;
  return count;
}
