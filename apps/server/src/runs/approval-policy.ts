import type { RoundPlan } from '#contracts';
import type { OpenRun } from './open-run.js';

/** Whether a round must be approved, by a person or by a rule, before it is applied. */
export function needsVerdict({ row }: OpenRun, plan: RoundPlan): boolean {
  return row.operation !== 'plan' && plan.changed && (row.stack.separateApprover || !row.autoApprove);
}

/**
 * The author writes the configuration's rules, so they cannot stand in for a second person. They are written
 * for changes of the configuration, so they judge neither a refresh nor a destroy that somebody asked for.
 */
export function rulesMayApprove({ row }: OpenRun): boolean {
  return row.operation === 'apply' && row.mode === 'normal' && !row.needsReview && !row.stack.separateApprover;
}
