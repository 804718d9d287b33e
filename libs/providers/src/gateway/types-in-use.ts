import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

/** The engines ignore hidden files, such as an editor's dangling lock link. */
const CONFIGURATION_FILE = /^[^.].*\.(tf|tofu)(\.json)?$/s;
const ESCAPE = /\\u([\da-fA-F]{4})|\\U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})/g;
const WORD = /[\p{ID_Continue}-]+/gu;
const DECLARATION = /^[ \t]*(?:resource|data|ephemeral|action)[ \t]+"?([\w-]+)"?[ \t]+["\w]/gm;

/**
 * The types that a job may need. It takes every word of the configuration for one, so it cannot miss a type for the
 * kind of block that names it, and a word too many only keeps a schema that nobody reads.
 */
export class TypesInUse {
  readonly #words: Set<string>;
  readonly #declared = new Set<string>();

  constructor(moduleDirectories: Iterable<string>, typesInState: Iterable<string>) {
    this.#words = new Set(typesInState);
    for (const directory of new Set(moduleDirectories)) {
      for (const entry of readdirSync(directory, { withFileTypes: true })) {
        if (entry.isDirectory() || !CONFIGURATION_FILE.test(entry.name)) continue;
        this.#read(readFileSync(path.join(directory, entry.name), 'utf8'));
      }
    }
  }

  mentions(word: string): boolean {
    return this.#words.has(word);
  }

  /** Gives all that are offered if a declared type looks misspelt, so that the engine can suggest the right one. */
  among(offered: ReadonlySet<string>): ReadonlySet<string> {
    const [sample = ''] = offered;
    const isMisspelt = (type: string): boolean => prefixOf(type) === prefixOf(sample) && !offered.has(type);
    return [...this.#declared].some(isMisspelt) ? offered : this.#words;
  }

  #read(source: string): void {
    const text = source.replace(ESCAPE, (_, short?: string, long?: string) =>
      String.fromCodePoint(parseInt(short ?? long ?? '', 16)),
    );
    for (const word of text.match(WORD) ?? []) this.#words.add(word);
    for (const [, type = ''] of text.matchAll(DECLARATION)) this.#declared.add(type);
  }
}

function prefixOf(type: string): string | undefined {
  return type.split('_')[0];
}
