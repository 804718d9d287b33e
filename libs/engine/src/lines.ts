const NEWLINE = 0x0a;
const MAX_LINE_BYTES = 1024 * 1024;

/** Splits a stream into lines, holding only the start of a huge one. */
export class LineSplitter {
  private pieces: Buffer[] = [];
  private bytes = 0;

  constructor(private readonly onLine: (line: string, cut: boolean) => void) {}

  write(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      this.hold(chunk.subarray(start, end));
      this.emit();
      start = end + 1;
    }
    this.hold(chunk.subarray(start));
  }

  end(): void {
    if (this.bytes > 0) this.emit();
  }

  private hold(piece: Buffer): void {
    if (this.bytes < MAX_LINE_BYTES) this.pieces.push(piece.subarray(0, MAX_LINE_BYTES - this.bytes));
    this.bytes += piece.length;
  }

  private emit(): void {
    this.onLine(Buffer.concat(this.pieces).toString(), this.bytes > MAX_LINE_BYTES);
    this.pieces = [];
    this.bytes = 0;
  }
}
