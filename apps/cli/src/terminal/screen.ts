import { createLogUpdate } from 'log-update';
import pLimit from 'p-limit';
import { ask } from './prompt.js';
import type { Terminal } from './terminal.js';

const FRAME_MS = 100;
const MAX_LIVE_LINES = 16;

export type LiveView = (size: { width: number; height: number }) => string[];

/** Lets text, questions and a live view share a terminal. While a question is open, other output is queued. */
export class Screen {
  readonly #terminal: Terminal;
  readonly #queue = pLimit(1);
  readonly #live?: { draw: ReturnType<typeof createLogUpdate>; timer: NodeJS.Timeout };

  constructor(terminal: Terminal, view: LiveView) {
    this.#terminal = terminal;
    if (!terminal.canRedraw) return;
    const draw = createLogUpdate(terminal.textStream, { showCursor: true });
    const timer = setInterval(() => {
      if (this.#queue.activeCount > 0) return;
      const { columns, rows } = terminal.textStream;
      const lines = view({ width: columns || 80, height: Math.min(MAX_LIVE_LINES, (rows || 24) - 2) });
      draw(terminal.stripUnwantedColour(lines.join('\n')));
    }, FRAME_MS);
    this.#live = { draw, timer };
  }

  print(lines: readonly string[]): void {
    void this.#queue(() => this.#write(lines));
  }

  /** Prints nothing if the question is dismissed while it is queued. */
  ask(lines: readonly string[], question: string, dismissed: AbortSignal): Promise<string | undefined> {
    return this.#queue(() => {
      if (dismissed.aborted) return undefined;
      this.#write(lines);
      return ask(
        this.#terminal.host,
        this.#terminal.textStream,
        this.#terminal.stripUnwantedColour(question),
        dismissed,
      );
    });
  }

  async close(): Promise<void> {
    clearInterval(this.#live?.timer);
    await this.#queue(() => this.#write([]));
  }

  #write(lines: readonly string[]): void {
    this.#live?.draw.clear();
    this.#terminal.print(lines);
  }
}
