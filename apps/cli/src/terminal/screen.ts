import { createLogUpdate } from 'log-update';
import pLimit from 'p-limit';
import { ask } from './prompt.js';
import type { Terminal } from './terminal.js';

const FRAME_MS = 100;
const MAX_LIVE_LINES = 16;

export type LiveView = (size: { width: number; height: number }) => string[];

/** Lets text, questions and a live view share a terminal. While a question is open, the rest waits its turn. */
export class Screen {
  readonly #terminal: Terminal;
  readonly #turn = pLimit(1);
  readonly #live?: { draw: ReturnType<typeof createLogUpdate>; timer: NodeJS.Timeout };

  constructor(terminal: Terminal, view: LiveView) {
    this.#terminal = terminal;
    if (!terminal.canRedraw) return;
    const draw = createLogUpdate(terminal.prose, { showCursor: true });
    const timer = setInterval(() => {
      if (this.#turn.activeCount > 0) return;
      const { columns, rows } = terminal.prose;
      const lines = view({ width: columns || 80, height: Math.min(MAX_LIVE_LINES, (rows || 24) - 2) });
      draw(terminal.fit(lines.join('\n')));
    }, FRAME_MS);
    this.#live = { draw, timer };
  }

  print(lines: readonly string[]): void {
    void this.#turn(() => this.#write(lines));
  }

  /** Says nothing if the question is withdrawn before its turn. */
  ask(lines: readonly string[], question: string, withdrawn: AbortSignal): Promise<string | undefined> {
    return this.#turn(() => {
      if (withdrawn.aborted) return undefined;
      this.#write(lines);
      return ask(this.#terminal.host, this.#terminal.prose, this.#terminal.fit(question), withdrawn);
    });
  }

  async close(): Promise<void> {
    clearInterval(this.#live?.timer);
    await this.#turn(() => this.#write([]));
  }

  #write(lines: readonly string[]): void {
    this.#live?.draw.clear();
    this.#terminal.print(lines);
  }
}
