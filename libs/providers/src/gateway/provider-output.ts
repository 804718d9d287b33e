import { type Exit, LineSplitter } from '#engine';

/** How Go announces a crash. */
const CRASH = /^(panic|fatal error): /;
const MAX_CRASH_LINES = 100;
const MAX_LAST_LINES = 5;
const MAX_LINE_LENGTH = 1000;

/** Keeps what explains a provider's death. The rest of its standard error is a debug log, which can hold secrets. */
export class ProviderOutput {
  readonly stderr = new LineSplitter((line) => this.#hear(line.slice(0, MAX_LINE_LENGTH)));
  readonly #crash: string[] = [];
  #last: string[] = [];

  /** For a provider that never got as far as a call. */
  reasonForNotStarting(exit: Exit): string {
    return [`It ${describe(exit)}.`, ...(this.#crash.length > 0 ? this.#crash.slice(0, 1) : this.#last)].join('\n');
  }

  crashReport(name: string, exit: Exit): string[] {
    return [`The provider ${name} ${describe(exit)}.`, ...this.#crash];
  }

  #hear(line: string): void {
    if (line.startsWith('{')) return;
    if (this.#crash.length === 0 && !CRASH.test(line)) this.#last = [...this.#last, line].slice(-MAX_LAST_LINES);
    else if (this.#crash.length < MAX_CRASH_LINES) this.#crash.push(line);
  }
}

function describe({ code, signal }: Exit): string {
  return signal ? `was ended by ${signal}` : `exited with status ${code}`;
}
