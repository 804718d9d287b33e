/** One-based. Columns count characters as a reader sees them, as Terraform's do. */
export interface Position {
  line: number;
  column: number;
}

export interface Range {
  filename: string;
  start: Position;
  end: Position;
}

/** Text in HCL's native syntax, and the way back from its offsets to the user's file. */
export interface SourceText {
  readonly text: string;
  /** False where the text was translated from JSON syntax, so that its lines are not the file's. */
  readonly verbatim: boolean;
  locate(start: number, end: number): Range;
}

/** A stretch of `source.text`, in string offsets. */
export interface Span {
  readonly source: SourceText;
  readonly start: number;
  readonly end: number;
}

export function rangeOf(span: Span): Range {
  return span.source.locate(span.start, span.end);
}

export function textOf(span: Span): string {
  return span.source.text.slice(span.start, span.end);
}
