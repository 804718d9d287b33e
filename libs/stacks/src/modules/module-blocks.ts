import type { Block } from '#hcl';
import type { Module, ProviderSlot } from '../module-model.js';
import type { Path, PathStep } from '../path.js';
import { resourceSlot, slotInCaller } from './module-providers.js';

/** The `resource` or `module` block that a step names. */
export function blockIn({ blocks }: Module, { kind, name }: PathStep<unknown>): Block | undefined {
  return blocks.find(({ type, labels }) => type === kind && labels.join('.') === name);
}

/** The provider configuration of a module that a resource in it, or below it, uses. Undefined if there is no such block. */
export function slotOfResource(module: Module, [step, ...rest]: Path): ProviderSlot | undefined {
  if (step?.kind === 'resource') {
    const block = blockIn(module, step);
    return block && resourceSlot(block, module.requiredProviders);
  }
  const call = module.calls.find(({ name }) => name === step?.name);
  const slot = call?.module && slotOfResource(call.module, rest);
  return call && slot && slotInCaller(call, slot, module.requiredProviders);
}
