import { nestedTooDeeply, SyntaxFailure } from '../failure.js';
import { MAX_NESTING_DEPTH } from '../limits.js';
import type { SourceText, Span } from '../source.js';
import { endOfMatch } from '../tokens.js';

export type JsonString = Span & { kind: 'string'; value: string };

export interface JsonProperty {
  name: JsonString;
  value: JsonNode;
}

/** JSON with what `JSON.parse` drops: places, repeated properties and every digit. */
export type JsonNode =
  | JsonString
  | (Span & { kind: 'null' | 'scalar' })
  | (Span & { kind: 'array'; items: JsonNode[] })
  | (Span & { kind: 'object'; properties: JsonProperty[] });

const SPACE = /[ \t\r\n]*/y;
const STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"/y;
const SCALAR = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;

export function readJson(source: SourceText): JsonNode {
  return new JsonReader(source).readDocument();
}

class JsonReader {
  #offset = 0;

  constructor(readonly source: SourceText) {}

  readDocument(): JsonNode {
    const root = this.#readValue(0);
    if (this.#peek() !== undefined) this.#fail('Extraneous data after value', 'A JSON file holds a single value.');
    return root;
  }

  #readValue(depth: number): JsonNode {
    const first = this.#peek();
    const start = this.#offset;
    if (first === '"') return this.#readString();
    if (first === '[') {
      const items = this.#readList(']', depth, () => this.#readValue(depth + 1));
      return { kind: 'array', items, ...this.#spanFrom(start) };
    }
    if (first === '{') {
      const properties = this.#readList('}', depth, () => this.#readProperty(depth + 1));
      return { kind: 'object', properties, ...this.#spanFrom(start) };
    }
    this.#offset = endOfMatch(SCALAR, this.source.text, start);
    if (this.#offset === start) {
      this.#fail('Invalid JSON value', 'Expected an object, an array, a string, a number, true, false or null.');
    }
    return { kind: first === 'n' ? 'null' : 'scalar', ...this.#spanFrom(start) };
  }

  #readList<Item>(closing: string, depth: number, readItem: () => Item): Item[] {
    this.#offset++;
    if (depth === MAX_NESTING_DEPTH) throw nestedTooDeeply(this.#spanFrom(this.#offset - 1));
    const items: Item[] = [];
    if (this.#accept(closing)) return items;
    do {
      if (this.#peek() === closing) this.#fail('Trailing comma', `JSON allows no comma before "${closing}".`);
      items.push(readItem());
    } while (this.#accept(','));
    if (!this.#accept(closing)) this.#fail('Missing separator', `Expected a comma or "${closing}".`);
    return items;
  }

  #readProperty(depth: number): JsonProperty {
    if (this.#peek() !== '"') {
      this.#fail('Invalid object property name', 'Expected a name in double quotes. For a comment, use the name "//".');
    }
    const name = this.#readString();
    if (!this.#accept(':')) this.#fail('Missing property value colon', 'Expected a colon after the name.');
    return { name, value: this.#readValue(depth) };
  }

  #readString(): JsonString {
    const start = this.#offset;
    const end = endOfMatch(STRING, this.source.text, start);
    try {
      const value = JSON.parse(this.source.text.slice(start, end)) as string;
      this.#offset = end;
      return { kind: 'string', value, ...this.#spanFrom(start) };
    } catch {
      return this.#fail(
        'Invalid JSON string',
        'A string must end on its own line, and its backslashes and control characters must be escaped.',
      );
    }
  }

  #peek(): string | undefined {
    this.#offset = endOfMatch(SPACE, this.source.text, this.#offset);
    return this.source.text[this.#offset];
  }

  #accept(character: string): boolean {
    if (this.#peek() !== character) return false;
    this.#offset++;
    return true;
  }

  #spanFrom(start: number): Span {
    return { source: this.source, start, end: this.#offset };
  }

  #fail(summary: string, detail: string): never {
    const end = Math.min(this.#offset + 1, this.source.text.length);
    throw new SyntaxFailure({ source: this.source, start: this.#offset, end }, summary, detail);
  }
}
