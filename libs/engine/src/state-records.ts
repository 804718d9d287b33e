import { isDeepStrictEqual } from 'node:util';
import type { NamedValue } from '#contracts';
import { valueFromJson } from '#hcl';
import { instanceAddress, type State } from '#tfstate';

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
