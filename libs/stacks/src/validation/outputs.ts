import type { ReferenceStep } from '#hcl';
import type { ComponentBlock, StackBlock, StackDeclarations } from '../model.js';
import type { ModuleOutput } from '../module-model.js';
import type { Target } from '../target.js';

/** A reference that goes as far as naming one output of a component or an embedded stack. */
export interface OutputReference {
  readonly call: ComponentBlock | StackBlock;
  readonly name: string;
  readonly step: ReferenceStep;
}

export function outputReference({ kind, name, rest }: Target, stack: StackDeclarations): OutputReference | undefined {
  const call = kind === 'component' ? stack.components.get(name) : kind === 'stack' && stack.stacks.get(name);
  if (!call || rest[0]?.node.kind === 'splat') return undefined;
  const step = rest[call.forEach ? 1 : 0];
  return step?.name === undefined ? undefined : { call, name: step.name, step };
}

/** Undefined if the block's source was not loaded. */
export function outputsOf(call: ComponentBlock | StackBlock): ReadonlyMap<string, ModuleOutput> | undefined {
  return call.kind === 'component' ? call.module?.outputs : call.declarations?.outputs;
}

export function describeCall({ kind, name }: ComponentBlock | StackBlock): string {
  return `${kind} "${name}"`;
}
