import { MAX_FILE_BYTES, MAX_NESTING_DEPTH } from './limits.js';
import { rangeOf, type SourceText, type Span } from './source.js';
import type { SyntaxProblem } from './syntax.js';

/** Unwinds a parser to the place that reports the problem. It never leaves this library. */
export class SyntaxFailure extends Error {
  constructor(
    readonly span: Span,
    readonly summary: string,
    readonly detail: string,
  ) {
    super(summary);
  }
}

/** Any other error is a defect, and is thrown again. */
export function asSyntaxFailure(error: unknown): SyntaxFailure {
  if (error instanceof SyntaxFailure) return error;
  throw error;
}

export function problemOf(error: unknown): SyntaxProblem {
  const { summary, detail, span } = asSyntaxFailure(error);
  return { summary, detail, range: rangeOf(span) };
}

export function checkSize(source: SourceText): void {
  if (Buffer.byteLength(source.text) <= MAX_FILE_BYTES) return;
  throw new SyntaxFailure(
    { source, start: 0, end: 0 },
    'File too large',
    `A configuration file may hold at most ${MAX_FILE_BYTES / 2 ** 20} MiB. Split it into several files.`,
  );
}

export function nestedTooDeeply(span: Span): SyntaxFailure {
  return new SyntaxFailure(
    span,
    'Nesting too deep',
    `Blocks, brackets and templates may nest at most ${MAX_NESTING_DEPTH} levels deep. Move inner parts to local values.`,
  );
}
