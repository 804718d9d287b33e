import { formsOf } from './secret-forms.js';

const REDACTED = '(redacted)';

/** A line that ends with this much of a secret is taken to continue it on the next line. */
const OPENING_LENGTH = 4;

type Span = [start: number, end: number];

export class Redactor {
  readonly #formsByOpening = new Map<string, Set<string>>();
  readonly #secrets = new Set<string>();

  learn(secrets: Iterable<string>): void {
    for (const secret of secrets) {
      if (this.#secrets.has(secret)) continue;
      this.#secrets.add(secret);
      for (const form of formsOf(secret)) {
        const opening = form.slice(0, OPENING_LENGTH);
        this.#formsByOpening.set(opening, (this.#formsByOpening.get(opening) ?? new Set<string>()).add(form));
      }
    }
  }

  redact(text: string): string {
    return text.split(/\r?\n/).map(this.stream()).join('\n');
  }

  /** Redacts the successive lines of one source, without holding any back. */
  stream(): (line: string) => string {
    let carried = '';
    return (line) => {
      const text = carried + line.replace(/\r$/, '');
      const { spans, unfinished } = this.find(text);
      const redacted = blank(text, spans, carried.length);
      carried = text.slice(Math.max(0, unfinished));
      return redacted;
    };
  }

  /** `unfinished` is where a secret may have begun that the text does not complete. */
  private find(text: string): { spans: Span[]; unfinished: number } {
    const spans: Span[] = [];
    let unfinished = text.length - OPENING_LENGTH + 1;
    if (this.#formsByOpening.size === 0) return { spans, unfinished };

    for (let start = 0; start + OPENING_LENGTH <= text.length; start++) {
      for (const form of this.#formsByOpening.get(text.slice(start, start + OPENING_LENGTH)) ?? []) {
        const found = text.slice(start, start + form.length);
        if (!form.startsWith(found)) continue;
        spans.push([start, start + found.length]);
        if (found.length < form.length) unfinished = Math.min(unfinished, start);
      }
    }
    return { spans, unfinished };
  }
}

/** The text after `from`, with one mark for each run of spans. */
function blank(text: string, spans: Span[], from: number): string {
  let result = '';
  let position = from;
  for (const [start, end] of spans) {
    if (end <= position) continue;
    if (start > position || result === '') result += text.slice(position, Math.max(start, position)) + REDACTED;
    position = end;
  }
  return result + text.slice(position);
}
