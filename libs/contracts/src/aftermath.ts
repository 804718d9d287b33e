import { z } from 'zod';
import type { Diagnostic } from './diagnostic.js';

/**
 * What became of a planned change, the most pressing first.
 * - `tainted`: the object exists, but its creation did not end well. The next apply replaces it.
 * - `unknown`: its worker was lost, or the database restored, before that was recorded.
 */
export const ChangeOutcome = z.enum(['tainted', 'failed', 'interrupted', 'unknown', 'not_begun', 'done']);
export type ChangeOutcome = z.infer<typeof ChangeOutcome>;

export const ResourceOutcome = z.object({
  round: z.number().int(),
  component: z.string(),
  address: z.string(),
  deposed: z.string().optional(),
  /** As they were planned. */
  actions: z.array(z.string()),
  outcome: ChangeOutcome,
  /** What the outcome leaves unsaid, such as which half of a replacement was made. */
  note: z.string().optional(),
});
export type ResourceOutcome = z.infer<typeof ResourceOutcome>;

/** How a run that ended short of its plan left things. Later runs do not change it. */
export const Aftermath = z.object({
  /** Those at risk first, and then in the order of `ChangeOutcome`. */
  resources: z.array(ResourceOutcome),
  nextSteps: z.array(z.object({ text: z.string(), command: z.string().optional() })),
});
export type Aftermath = z.infer<typeof Aftermath>;

export const RISK_SUMMARIES = { some: 'Resources at risk', none: 'No resource is at risk' };

/** For whoever shows a run's aftermath: its diagnostics, without those that list the same resources. */
export function otherDiagnostics(run: { diagnostics: Diagnostic[]; aftermath?: Aftermath }): Diagnostic[] {
  const repeated = run.aftermath ? Object.values(RISK_SUMMARIES) : [];
  return run.diagnostics.filter(({ summary }) => !repeated.includes(summary));
}
