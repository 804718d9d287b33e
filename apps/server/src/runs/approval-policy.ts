import type { RoundPlan } from '#contracts';
import type { OpenRun } from './open-run.js';

/** Whether a round must be approved, by a person or by a rule, before it is applied. */
export function needsVerdict({ row, source }: OpenRun, plan: RoundPlan): boolean {
  if (row.operation === 'plan') return false;
  if (!row.stack.separateApprover) return plan.changed && !row.autoApprove;
  // A new configuration that changes nothing here can still publish other values, which other stacks then apply.
  const isNew = row.deployment.configurationId !== row.configurationId;
  return plan.changed || (isNew && source.configuration.deployments.publishOutputs.size > 0);
}

/**
 * The author writes the configuration's rules, so they cannot stand in for a second person. Nor can they
 * judge a refresh, whose counts are all zero even if it forgets every resource.
 */
export function rulesMayApprove({ row }: OpenRun): boolean {
  return row.mode === 'normal' && !row.needsReview && !row.stack.separateApprover;
}
