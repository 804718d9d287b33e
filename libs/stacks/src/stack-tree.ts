import type { ComponentBlock, StackBlock, StackDeclarations } from './model.js';
import type { Module } from './module-model.js';
import type { PathStep } from './path.js';

/** The `component` and `stack` blocks, and what `removed` blocks have in their place. */
function callsIn({ components, stacks, removed }: StackDeclarations): (ComponentBlock | StackBlock)[] {
  return [...components.values(), ...stacks.values(), ...removed.map(({ call }) => call)];
}

/** The block that a step names, or what a `removed` block has in its place. */
export function callNamed(
  { components, stacks, removed }: StackDeclarations,
  { kind, name }: PathStep<unknown>,
): ComponentBlock | StackBlock | undefined {
  const declared = (kind === 'stack' ? stacks : components).get(name);
  return (
    declared ?? removed.find(({ from, call }) => from.length === 1 && call.kind === kind && call.name === name)?.call
  );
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
