import type { ComponentBlock, StackBlock, StackDeclarations } from './model.js';
import type { Module } from './module-model.js';

/** The `component` and `stack` blocks, and what `removed` blocks have in their place. */
function callsIn({ components, stacks, removed }: StackDeclarations): (ComponentBlock | StackBlock)[] {
  return [...components.values(), ...stacks.values(), ...removed.map(({ call }) => call)];
}

/** A stack and all that it embeds, each folder once. */
export function stacksUnder(root: StackDeclarations): Set<StackDeclarations> {
  const stacks = new Set([root]);
  for (const stack of stacks) {
    for (const call of callsIn(stack)) if (call.kind === 'stack' && call.declarations) stacks.add(call.declarations);
  }
  return stacks;
}

/** The modules that a stack's own blocks name. */
export function modulesIn(stack: StackDeclarations): Module[] {
  return callsIn(stack).flatMap((call) => (call.kind === 'component' && call.module ? [call.module] : []));
}

/** These modules and all that they call, each folder once. */
export function modulesUnder(roots: Iterable<Module>): Set<Module> {
  const modules = new Set(roots);
  for (const { calls } of modules) {
    for (const { module } of calls) if (module) modules.add(module);
  }
  return modules;
}
