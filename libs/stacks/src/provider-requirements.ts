import { type Range, rangeOf } from '#hcl';
import type { Configuration, StackDeclarations } from './model.js';
import type { Module, ProviderRequirement, ProviderSource } from './module-model.js';
import { BUILT_IN_PROVIDER } from './provider-source.js';
import { modulesIn, stacksUnder } from './stack-tree.js';

interface StackProvider {
  readonly source: ProviderSource;
  /** The stack's, which bind. */
  readonly constraints: string[];
  /** The constraints of modules. */
  readonly pins: { constraint: string; range: Range }[];
}

const declaredByRoot = new WeakMap<StackDeclarations, ProviderRequirement[]>();

function declaredUnder(root: StackDeclarations): ProviderRequirement[] {
  const declared =
    declaredByRoot.get(root) ??
    [...stacksUnder(root)].flatMap(({ requiredProviders }) => [...requiredProviders.values()]);
  declaredByRoot.set(root, declared);
  return declared;
}

/** Whether a provider is only declared, in a component's module or below it, and unknown to the stack. */
export function isIdleProvider(source: ProviderSource, module: Module, root: StackDeclarations): boolean {
  return !module.treeUses.has(source) && !declaredUnder(root).some((each) => each.source === source);
}

/** Every provider that must be installed for the whole stack. */
export function providerRequirementsOf({ root }: Configuration): StackProvider[] {
  const declared = declaredUnder(root);
  const ofModules = [...new Set([...stacksUnder(root)].flatMap(modulesIn))].flatMap((module) =>
    module.treeRequirements.filter(({ source }) => !isIdleProvider(source, module, root)),
  );
  const sources = new Set([...declared, ...ofModules].map(({ source }) => source));
  sources.delete(BUILT_IN_PROVIDER);

  return [...sources].sort().map((source) => ({
    source,
    constraints: [...new Set(declared.flatMap((each) => (each.source === source && each.version) || []))],
    pins: [...new Set(ofModules)].flatMap((each) =>
      each.source === source && each.version ? [{ constraint: each.version, range: rangeOf(each.span) }] : [],
    ),
  }));
}
