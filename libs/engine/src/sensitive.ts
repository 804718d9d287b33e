import { LosslessNumber } from 'lossless-json';
import { isOwnOutput } from './addresses.js';
import type { JsonChange, JsonInvocation, JsonPlan } from './plan/plan-json.js';
import type { PathStep, State } from './state.js';

export function stringsIn(json: unknown): string[] {
  if (typeof json === 'string') return [json];
  return isContainer(json) ? Object.values(json).flatMap(stringsIn) : [];
}

/** stackd's own outputs are left out: they are marked as a whole, whatever they hold. */
export function sensitiveStringsOfState(state: State): string[] {
  const outputs = Object.entries(state.outputs ?? {})
    .filter(([name, { sensitive }]) => sensitive && !isOwnOutput(name))
    .map(([, { value }]) => value);
  const attributes = (state.resources ?? [])
    .flatMap(({ instances }) => instances)
    .flatMap(
      (instance) =>
        instance.sensitive_attributes?.map((path) => untyped(path.reduce(follow, instance.attributes))) ?? [],
    );
  return stringsIn([outputs, attributes]);
}

export function sensitiveStringsOfPlan(plan: JsonPlan): string[] {
  const resources = [...(plan.resource_changes ?? []), ...(plan.resource_drift ?? [])];
  const outputs = Object.entries(plan.output_changes ?? {}).filter(([name]) => !isOwnOutput(name));
  const changes = [...resources.map(({ change }) => change), ...outputs.map(([, change]) => change)];
  const invoked = (plan.action_invocations ?? []).flatMap(sensitiveStringsOfInvocation);
  return [...new Set([...changes.flatMap(sensitiveStringsOfChange), ...invoked])];
}

export function sensitiveStringsOfInvocation(invocation: JsonInvocation): string[] {
  return masked(invocation.config_values, invocation.config_sensitive);
}

export function sensitiveStringsOfChange(change: JsonChange): string[] {
  return [...masked(change.before, change.before_sensitive), ...masked(change.after, change.after_sensitive)];
}

function masked(json: unknown, mask: unknown): string[] {
  if (mask === true) return stringsIn(json);
  if (!isContainer(json) || !isContainer(mask)) return [];
  return Object.entries(mask).flatMap(([key, inner]) => masked(json[key], inner));
}

function follow(json: unknown, step: PathStep): unknown {
  const key = String(step.type === 'index' ? step.value.value : step.value);
  const container = isContainer(json) && Object.hasOwn(json, key) ? json : untyped(json);
  return isContainer(container) ? container[key] : undefined;
}

/** State wraps an attribute of no fixed type as `{ value, type }`, and paths do not mention the wrapper. */
function untyped(json: unknown): unknown {
  return isContainer(json) && Object.keys(json).join() === 'value,type' ? json.value : json;
}

function isContainer(json: unknown): json is Record<string, unknown> {
  return typeof json === 'object' && json !== null && !(json instanceof LosslessNumber);
}
