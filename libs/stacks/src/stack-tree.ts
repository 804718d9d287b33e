import type { ComponentBlock, Configuration, StackBlock, StackDeclarations } from './model.js';
import type { Module, ProviderSource } from './module-model.js';
import { BUILT_IN_PROVIDER } from './provider-source.js';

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

/** Every provider that must be installed for the whole stack, with all version constraints on it. */
export function providerRequirementsOf({ root }: Configuration): { source: ProviderSource; constraints: string[] }[] {
  const stacks = [...stacksUnder(root)];
  const requirements = [
    ...stacks.flatMap(({ requiredProviders }) => [...requiredProviders.values()]),
    ...[...new Set(stacks.flatMap(modulesIn))].flatMap(({ treeRequirements }) => treeRequirements),
  ];

  const constraints = new Map<ProviderSource, Set<string>>();
  for (const { source, version } of requirements) {
    const versions = constraints.get(source) ?? new Set();
    constraints.set(source, version === undefined ? versions : versions.add(version));
  }
  constraints.delete(BUILT_IN_PROVIDER);
  return [...constraints.keys()]
    .sort()
    .map((source) => ({ source, constraints: [...(constraints.get(source) ?? [])] }));
}
