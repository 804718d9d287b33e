import { type Block, constantValue, expressionsIn, type Value } from '#hcl';
import type { Module } from '#stacks';
import { sensitiveArguments } from './expressions.js';

/** One for each place that makes a value secret: the value if it is written there, and otherwise undefined. */
type Secrets = readonly (Value | undefined)[];

const secretsByModule = new WeakMap<Module, Secrets>();

/** The secrets that a module and those that it calls make by themselves. */
export function secretsOfModule(module: Module): Secrets {
  const secrets = secretsByModule.get(module) ?? [
    ...new Set([
      ...module.blocks.flatMap(secretsOfBlock),
      ...module.calls.flatMap((call) => (call.module ? secretsOfModule(call.module) : [])),
    ]),
  ];
  secretsByModule.set(module, secrets);
  return secrets;
}

function secretsOfBlock({ type, body }: Block): Secrets {
  const constant = (name: string): Value | undefined => {
    const attribute = body.attributes.find((each) => each.name === name);
    return attribute && constantValue(attribute.value);
  };
  const flag = type === 'variable' || type === 'output' ? constant('sensitive') : undefined;
  const isSensitive = flag && 'value' in flag && String(flag.value) === 'true';
  return [
    ...(isSensitive ? [constant(type === 'variable' ? 'default' : 'value')] : []),
    ...(type === 'ephemeral' ? [undefined] : []),
    ...expressionsIn(body).flatMap(sensitiveArguments).map(constantValue),
  ];
}
