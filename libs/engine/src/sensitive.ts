import { LosslessNumber } from 'lossless-json';
import { type NamedValue, ROOT_MODULE } from '#contracts';
import { textsIn } from '#hcl';
import type { PathStep, State } from '#tfstate';
import { isOwnOutput } from './addresses.js';
import type { JsonChange, JsonInvocation, JsonPlan } from './plan/plan-json.js';
import { EVERY_ELEMENT, type MarkedPath, providerIn, type Schemas } from './plan/resource-schema.js';

/** With the digits of numbers. Booleans are left out, since they look like ordinary words. */
export function stringsIn(json: unknown): string[] {
  if (json instanceof LosslessNumber) return [json.value];
  if (typeof json === 'string') return [json];
  return isContainer(json) ? Object.values(json).flatMap(stringsIn) : [];
}

/**
 * OpenTofu's state does not mark what a data source's schema calls sensitive, and an old state marks no such attribute.
 */
export function sensitiveStringsOfState(state: State, schemas: Schemas): string[] {
  const outputs = Object.entries(state.outputs ?? {})
    .filter(([name, { sensitive }]) => sensitive && marksSecrets(name))
    .map(([, { value }]) => value);
  const attributes = (state.resources ?? []).flatMap(({ provider, mode, type, instances }) =>
    instances.flatMap((instance) => {
      const schema = schemas.schemaOf({ provider: providerIn(provider ?? instance.provider), mode, type });
      const paths = [
        ...(instance.sensitive_attributes ?? []).map((path) => path.map(keyOf)),
        ...(schema?.sensitive ?? []),
      ];
      return paths.flatMap((path) => valuesAt(instance.attributes, path));
    }),
  );
  return stringsIn([outputs, attributes]);
}

/** For the outputs that a plan file has, even if planning failed. */
export function sensitiveStringsOfOutputs(outputs: readonly NamedValue[]): string[] {
  return outputs
    .filter(({ name, sensitive }) => sensitive && marksSecrets(name))
    .flatMap(({ value }) => textsIn(value));
}

/** stackd's other outputs are marked as a whole, whatever they hold. */
function marksSecrets(output: string): boolean {
  return !isOwnOutput(output) || output.startsWith(ROOT_MODULE.secretOutputPrefix);
}

export function sensitiveStringsOfPlan(plan: JsonPlan): string[] {
  const resources = [...(plan.resource_changes ?? []), ...(plan.resource_drift ?? [])];
  const outputs = Object.entries(plan.output_changes ?? {}).filter(([name]) => marksSecrets(name));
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

function keyOf(step: PathStep): string {
  return String(step.type === 'index' ? step.value.value : step.value);
}

function valuesAt(json: unknown, [step, ...rest]: MarkedPath): unknown[] {
  if (step === undefined) return [untyped(json)];
  const container = isContainer(json) && Object.hasOwn(json, step) ? json : untyped(json);
  if (!isContainer(container)) return [];
  const members = step === EVERY_ELEMENT ? Object.values(container) : [container[step]];
  return members.flatMap((member) => valuesAt(member, rest));
}

/** State wraps an attribute of no fixed type as `{ value, type }`, and paths do not mention the wrapper. */
function untyped(json: unknown): unknown {
  return isContainer(json) && Object.keys(json).join() === 'value,type' ? json.value : json;
}

function isContainer(json: unknown): json is Record<string, unknown> {
  return typeof json === 'object' && json !== null && !(json instanceof LosslessNumber);
}
