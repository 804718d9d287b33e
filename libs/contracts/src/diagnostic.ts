import { z } from 'zod';

const Position = z.object({ line: z.number().int(), column: z.number().int() });

export const Diagnostic = z.object({
  severity: z.enum(['error', 'warning']),
  summary: z.string(),
  detail: z.string(),
  /** The filename is relative to the stack's folder. */
  range: z.object({ filename: z.string(), start: Position, end: Position }).optional(),
  /** Whole lines from the start of the range, and the block around them, such as `component "app"`. */
  excerpt: z.object({ lines: z.array(z.string()), context: z.string().optional() }).optional(),
  component: z.string().optional(),
  resource: z.string().optional(),
  /** The job whose log has more about it. */
  jobId: z.string().optional(),
  /** Its job held a sensitive value, which the redacted text may still quote in some form. Do not pass the text on. */
  sensitive: z.literal(true).optional(),
});
export type Diagnostic = z.infer<typeof Diagnostic>;

export function errorDiagnostic(summary: string, detail = ''): Diagnostic {
  return { severity: 'error', summary, detail };
}

export function hasErrors(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some(({ severity }) => severity === 'error');
}

/** The engines' wording that stackd acts on, and that redaction must therefore leave whole. */
export const ENGINE_WORDING = {
  /** An error that only an unknown value causes. */
  notKnownYet: /cannot be determined until apply|known (only after|until the) apply/,
  /** A provider died, or its answer was thrown away. It may have done the work. */
  noAnswer: /^(Plugin did not respond|Plugin error|Request cancell?ed|Provider (produced|returned) )/,
};
