import { stripVTControlCharacters } from 'node:util';
import { withPlainAddresses } from './addresses.js';
import type { Redactor } from './redactor.js';

const MAX_LOG_LENGTH = 4 * 1024 * 1024;
export const MAX_TEXT_LENGTH = 16 * 1024;
/** What an entry takes in memory besides its text. */
const ENTRY_OVERHEAD = 64;

const CUT = '[The log is cut here: the engine printed over 4 MiB.]\n';
const DROPPED = '[Output is left out here: the engine ended before it recorded secrets that the output may hold.]\n';

interface Entry {
  /** A secret may span the lines of one source. */
  source: string;
  prefix: string;
  text: string;
}

/** A redacted log of bounded size. */
export class JobLog {
  readonly #streams = new Map<string, (line: string) => string>();
  #logged = 0;
  #held: { entries: Entry[]; length: number } | undefined;

  constructor(
    private readonly redactor: Redactor,
    private readonly sink: (text: string) => void,
  ) {}

  /** For a line that can hold no secret. It is neither redacted nor held back. */
  addSafe(line: string): void {
    this.#write(`${withPlainAddresses(stripVTControlCharacters(shorten(line)))}\n`);
  }

  add(source: string, text: string, cut: boolean, prefix = ''): void {
    if (this.#logged > MAX_LOG_LENGTH) return;
    const entry = { source, prefix, text: stripVTControlCharacters(shorten(text, cut)) };
    if (!this.#held) return this.#writeRedacted(entry);
    if (this.#held.length > MAX_LOG_LENGTH) return;
    this.#held.entries.push(entry);
    this.#held.length += entry.text.length + ENTRY_OVERHEAD;
  }

  /** Keeps further text until `release`, since it may hold secrets that the redactor has yet to learn. */
  holdBack(): void {
    this.#held ??= { entries: [], length: 0 };
  }

  release(): void {
    const { entries = [], length = 0 } = this.#held ?? {};
    this.#held = undefined;
    for (const entry of entries) this.#writeRedacted(entry);
    if (length > MAX_LOG_LENGTH) this.#write(CUT);
  }

  dropHeld(): void {
    if (this.#held?.entries.length) this.#write(DROPPED);
    this.#held &&= { entries: [], length: 0 };
  }

  #writeRedacted({ source, prefix, text }: Entry): void {
    const redact = this.#streams.get(source) ?? this.redactor.stream();
    this.#streams.set(source, redact);
    const lines = text.split('\n').map((line) => `${prefix}${withPlainAddresses(redact(line))}\n`);
    this.#write(lines.join(''));
  }

  #write(text: string): void {
    if (this.#logged > MAX_LOG_LENGTH) return;
    this.#logged += text.length;
    this.sink(this.#logged > MAX_LOG_LENGTH ? CUT : text);
  }
}

/** The notice has its own line, since only at the end of a line is half a secret recognised. */
export function shorten(text: string, cut = false): string {
  if (!cut && text.length <= MAX_TEXT_LENGTH) return text;
  // A copy, because a slice would keep the whole text in memory.
  return `${Buffer.from(text.slice(0, MAX_TEXT_LENGTH)).toString()}\n[The text above is cut: it was too long.]`;
}
