import { formsOf, wordsOf } from './secret-forms.js';
import { SecretWords, type Span } from './secret-words.js';

export const REDACTED = '(redacted)';

/** A line that ends with this much of a secret is taken to continue it on the next line. */
const OPENING_LENGTH = 4;

export class Redactor {
  readonly #formsByOpening = new Map<string, Set<string>>();
  readonly #words = new SecretWords();
  readonly #secrets = new Set<string>();

  constructor(private readonly longFormsOf = formsOf) {}

  learn(secrets: Iterable<string>): void {
    for (const secret of secrets) {
      if (this.#secrets.has(secret)) continue;
      this.#secrets.add(secret);
      for (const word of wordsOf(secret)) this.#words.add(word);
      for (const form of this.longFormsOf(secret)) {
        const opening = form.slice(0, OPENING_LENGTH);
        this.#formsByOpening.set(opening, (this.#formsByOpening.get(opening) ?? new Set<string>()).add(form));
      }
    }
  }

  /** For a message, which may be wrapped or cut within a secret. */
  redact(text: string): string {
    return text.split(/\r?\n/).map(this.stream()).join('\n');
  }

  redactId(id: string): string {
    return blank(id, [...this.#find(id).whole, ...this.#words.find(id)], 0);
  }

  /** Leaves short secrets alone, for what a reviewer has to read as it is: code, paths and planned values. */
  redactLong(text: string): string {
    return blank(text, this.#find(text).whole, 0);
  }

  /** Redacts the successive lines of one source, without holding any back. */
  stream(): (line: string) => string {
    let carried = '';
    return (withReturn) => {
      const line = withReturn.replace(/\r$/, '');
      const [text, from] = [carried + line, carried.length];
      const { whole, begun } = this.#find(text);
      const words = this.#words.findInMessage(line).map(([start, end]): Span => [from + start, from + end]);
      carried = text.slice(begun[0]?.[0] ?? 1 - OPENING_LENGTH);
      return blank(text, [...whole, ...begun, ...words], from);
    };
  }

  /** `begun` are the secrets that the text ends within. */
  #find(text: string): { whole: Span[]; begun: Span[] } {
    const spans: { whole: Span[]; begun: Span[] } = { whole: [], begun: [] };
    if (this.#formsByOpening.size === 0) return spans;

    for (let start = 0; start + OPENING_LENGTH <= text.length; start++) {
      for (const form of this.#formsByOpening.get(text.slice(start, start + OPENING_LENGTH)) ?? []) {
        const found = text.slice(start, start + form.length);
        if (!form.startsWith(found)) continue;
        spans[found.length < form.length ? 'begun' : 'whole'].push([start, start + found.length]);
      }
    }
    return spans;
  }
}

/** The text after `from`, with one mark for each run of spans. */
function blank(text: string, spans: Span[], from: number): string {
  let result = '';
  let position = from;
  for (const [start, end] of spans.sort(([a], [b]) => a - b)) {
    if (end <= position) continue;
    if (start > position || result === '') result += text.slice(position, Math.max(start, position)) + REDACTED;
    position = end;
  }
  return result + text.slice(position);
}
