import { isDeepStrictEqual } from 'node:util';
import { LosslessNumber, parse, stringify } from 'lossless-json';
import { z } from 'zod';
import type { NamedValue } from '#contracts';
import { type Type, valueFromJson } from '#hcl';

export type PathStep = { type: 'get_attr'; value: string } | { type: 'index'; value: { value: unknown } };

export interface StateInstance {
  index_key?: string | LosslessNumber;
  deposed?: string;
  /** Only on OpenTofu, for a provider with `for_each`. */
  provider?: string;
  attributes?: unknown;
  sensitive_attributes?: PathStep[][];
  dependencies?: string[];
}

export interface StateResource {
  module?: string;
  mode: string;
  type: string;
  name: string;
  provider?: string;
  instances: StateInstance[];
}

export interface CheckResult {
  config_addr: string;
  objects?: { object_addr: string }[] | null;
}

/** The parts of a state file that stackd reads. The others are carried along untouched. */
export interface State {
  serial: number;
  lineage: string;
  outputs?: Record<string, { value: unknown; type: Type; sensitive?: boolean }>;
  resources?: StateResource[];
  check_results?: CheckResult[] | null;
}

const Integer = z.instanceof(LosslessNumber).transform(Number).pipe(z.int());
const Header = z.object({ version: Integer.pipe(z.literal(4)), serial: Integer, lineage: z.string() });

export function parseState(text: string): State {
  const state = parseCompleteState(text);
  if (!state) throw new Error('The state is not a complete state file of format 4. Restore an earlier version of it.');
  return state;
}

/** Engines write their state in place, so a reader can find it empty or half written. */
export function parseCompleteState(text: string): State | undefined {
  try {
    return stateOf(parse(text));
  } catch {
    return undefined;
  }
}

/** Throws unless the losslessly parsed JSON is a state. */
export function stateOf(json: unknown): State {
  return { ...(json as State), serial: Header.parse(json).serial };
}

export function writeState(state: State): string {
  return `${stringify(state, undefined, 2)}\n`;
}

export function outputsOfState(state: State): NamedValue[] {
  return Object.entries(state.outputs ?? {}).map(([name, { value, type, sensitive = false }]) => ({
    name,
    value: valueFromJson(value, type),
    sensitive,
  }));
}

/** Whether two states record the same objects and outputs, whatever wrote them and in whichever order. */
export function sameRecords(a: State, b: State): boolean {
  return isDeepStrictEqual(recordsOf(a), recordsOf(b));
}

function recordsOf({ outputs = {}, resources = [] }: State): unknown {
  const instances = resources.flatMap(({ instances, ...resource }) =>
    instances.map((instance): [string, unknown] => [
      `${instanceAddress(resource, instance)} ${instance.deposed}`,
      { ...resource, ...instance, sensitive_attributes: new Set(instance.sensitive_attributes) },
    ]),
  );
  return { outputs, instances: new Map(instances) };
}

export function instanceAddress(resource: Omit<StateResource, 'instances'>, { index_key: key }: StateInstance): string {
  const block = [resource.module, resource.mode === 'data' && 'data', resource.type, resource.name];
  return block.filter(Boolean).join('.') + (key === undefined ? '' : `[${stringify(key)}]`);
}
