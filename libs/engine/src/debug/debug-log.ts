import { withPlainAddresses } from '../addresses.js';
import { withoutCredentials } from './credentials.js';
import { debugEntryOf } from './entries.js';

const MAX_HEAD_LENGTH = 2 ** 20;
const MAX_TAIL_LENGTH = 3 * 2 ** 20;
const MAX_ENTRY_LENGTH = 8192;

/** The logs of a job's engine and providers. They stay in memory until its end, when all its secrets are known. */
export class DebugLog {
  readonly #head = { entries: [] as string[], length: 0 };
  /** Those before `first` are dropped. */
  readonly #tail = { entries: [] as string[], length: 0, first: 0 };
  #dropped = 0;

  /** Takes a line from the engine, or from the provider of this name. */
  add(line: string, provider?: string): void {
    const whole = debugEntryOf(line, provider);
    if (whole === undefined) return;
    // A copy, because a slice would keep the whole line in memory.
    const entry = Buffer.from(whole.slice(0, MAX_ENTRY_LENGTH)).toString();
    const part = this.#head.length < MAX_HEAD_LENGTH ? this.#head : this.#tail;
    part.entries.push(entry);
    part.length += entry.length + 1;
    this.#dropOldest();
  }

  /** `redact` takes out the secrets that the job knows. */
  text(redact: (text: string) => string): string {
    const shown = (entry: string): string => `${withPlainAddresses(withoutCredentials(redact(entry)))}\n`;
    const gap = this.#dropped > 0 ? [`[${this.#dropped} entries are left out here: the log is over 4 MiB.]\n`] : [];
    const { entries, first } = this.#tail;
    return [...this.#head.entries.map(shown), ...gap, ...entries.slice(first).map(shown)].join('');
  }

  /** The start tells how a provider was set up, and the end what went wrong. */
  #dropOldest(): void {
    const tail = this.#tail;
    while (tail.length > MAX_TAIL_LENGTH) {
      tail.length -= (tail.entries[tail.first++]?.length ?? 0) + 1;
      this.#dropped++;
    }
    if (tail.first * 2 < tail.entries.length) return;
    tail.entries.splice(0, tail.first);
    tail.first = 0;
  }
}
