const NEWLINE = 0x0a;
const MAX_LINE_BYTES = 1024 * 1024;

/** Splits a stream into lines, holding only the start of a huge one. */
export class LineSplitter {
  #pieces: Buffer[] = [];
  #bytes = 0;
  #limit = MAX_LINE_BYTES;

  /** `limitFor` may allow more for a line that is about to be cut, given its start. */
  constructor(
    private readonly onLine: (line: string, cut: boolean) => void,
    private readonly limitFor?: (start: string) => number | undefined,
  ) {}

  write(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      this.#hold(chunk.subarray(start, end));
      this.#emit();
      start = end + 1;
    }
    this.#hold(chunk.subarray(start));
  }

  end(): void {
    if (this.#bytes > 0) this.#emit();
  }

  #hold(piece: Buffer): void {
    if (this.#bytes <= MAX_LINE_BYTES && this.#bytes + piece.length > MAX_LINE_BYTES) {
      this.#limit = this.limitFor?.(Buffer.concat([...this.#pieces, piece]).toString()) ?? MAX_LINE_BYTES;
    }
    if (this.#bytes < this.#limit) this.#pieces.push(piece.subarray(0, this.#limit - this.#bytes));
    this.#bytes += piece.length;
  }

  #emit(): void {
    this.onLine(Buffer.concat(this.#pieces).toString(), this.#bytes > this.#limit);
    this.#pieces = [];
    this.#bytes = 0;
    this.#limit = MAX_LINE_BYTES;
  }
}
