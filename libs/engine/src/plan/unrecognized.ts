import type { PlanArchive } from './archive.js';
import { isBlank } from './blanks.js';
import type { JsonPlan } from './plan-json.js';

const SHOWN_KEYS = ['resource_changes', 'resource_drift', 'output_changes', 'action_invocations'];
/** These add nothing to what an apply does. */
const UNUSED_KEYS = [
  'applyable',
  'checks',
  'complete',
  'configuration',
  'errored',
  'format_version',
  'planned_values',
  'prior_state',
  'relevant_attributes',
  'terraform_version',
  'timestamp',
  'variables',
];

/** What a later engine has put into a plan, and no view shows. */
export function unrecognizedIn(archive: PlanArchive, json: JsonPlan): string[] {
  const keys = Object.entries(json)
    .filter(([key, value]) => !SHOWN_KEYS.includes(key) && !UNUSED_KEYS.includes(key) && !isBlank(value))
    .map(([key]) => `"${key}" in the engine's JSON plan`);
  const unlisted = archive.plan.invocations.length > (json.action_invocations ?? []).length;
  return [...archive.unrecognized, ...keys, ...(unlisted ? ['action invocations that the engine does not list'] : [])];
}
