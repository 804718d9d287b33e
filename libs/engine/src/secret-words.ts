import { ENGINE_WORDING } from '#contracts';

export type Span = [start: number, end: number];

// An escape such as %3D or \n ends a word too. A dot between digits does not, as in 127.0.0.1.
const WORD_START = String.raw`(?:(?<![\p{L}\p{N}_])|(?<=%[\dA-F]{2}|\\[nrt]|\\u[\da-f]{4}))(?<!\d\.(?=\d))`;
const WORD_END = String.raw`(?![\p{L}\p{N}_]|(?<=\d)\.\d)`;

const SOURCE_RANGE = /(?<![^\s"])[^\s"]+\.(?:tf|tofu)(?:\.json)?:\d+(?:,\d+(?:-(?:\d+,)?\d+)?)?/;
const ADDRESS =
  /(?<![\w.@/=-])(?:var|local|module|data|ephemeral|component|stack|each|count|self|[a-z][a-z\d]*_\w+)(?:\.[a-z_][\w-]*(?:\[(?:\d+|"[^"]*")\])*)+/;

/** No sensitive value can be in these, so to redact a word there would only damage them, and give the word away. */
const STRUCTURE = [SOURCE_RANGE, ADDRESS, ...Object.values(ENGINE_WORDING)].map((each) => new RegExp(each, 'g'));

/** Finds short secrets, which count only as whole words. */
export class SecretWords {
  readonly #words = new Set<string>();
  #pattern: RegExp | undefined;

  add(word: string): void {
    if (!this.#words.has(word)) this.#pattern = undefined;
    this.#words.add(word);
  }

  find(text: string): Span[] {
    if (this.#words.size === 0) return [];
    this.#pattern ??= patternOf([...this.#words]);
    return spansOf(this.#pattern, text);
  }

  /** As `find`, for a message that may name addresses and places in files. */
  findInMessage(text: string): Span[] {
    const found = this.find(text);
    const kept = found.length > 0 ? STRUCTURE.flatMap((pattern) => spansOf(pattern, text)) : [];
    return found.filter(
      ([start, end]) => !kept.some(([from, to]) => from <= start && end <= to && end - start < to - from),
    );
  }
}

function patternOf(words: string[]): RegExp {
  const longestFirst = words.sort((a, b) => b.length - a.length);
  const alternatives = longestFirst.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')).join('|');
  return new RegExp(`${WORD_START}(?:${alternatives})${WORD_END}`, 'gu');
}

function spansOf(pattern: RegExp, text: string): Span[] {
  return Array.from(text.matchAll(pattern), ({ index, 0: found }) => [index, index + found.length]);
}
