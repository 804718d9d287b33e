import { BUILT_IN_PROVIDER, type Module, type ProviderSlot } from '#stacks';
import { Blocked, mapAll } from './blocked.js';
import { addProviderBlock } from './provider-block.js';
import { chooseProvider } from './provider-choice.js';
import { providerType } from './provider-names.js';
import { requireKnownConfiguration } from './provider-readiness.js';
import type { Instance } from './scope.js';
import type { Translator } from './translator.js';

/**
 * Configures the providers that the module or its state uses, under the module's own aliases, so that stored states
 * are those of the bare module. Gives the entries for the `providers` argument of the call.
 */
export function addProviders(
  translator: Translator,
  instance: Instance,
  module: Module,
  inState: readonly ProviderSlot[],
): string[] {
  const { providers } = translator.program;
  module.treeRequirements.forEach((requirement) => providers.require(requirement));

  const needed = distinct([...module.usedProviders, ...inState]).filter(({ source }) => source !== BUILT_IN_PROVIDER);
  mapAll(needed, (slot) => configure(translator, instance, slot));

  const passed = distinct([...module.aliases, ...module.usedProviders]);
  for (const slot of passed) {
    if (slot.alias === undefined || needed.some((each) => sameSlot(each, slot))) continue;
    translator.program.addBlock(`provider "${providers.require(slot)}" {\nalias = "${slot.alias}"\n}`);
  }
  // Configurations without an alias are inherited.
  return passed
    .filter(({ alias }) => alias !== undefined)
    .map((slot) => `${nameInModule(module, slot)}.${slot.alias} = ${providers.require(slot)}.${slot.alias}`);
}

function configure(translator: Translator, { block, site }: Instance, slot: ProviderSlot): void {
  const label = slot.alias === undefined ? slot.source : `${slot.source} (alias "${slot.alias}")`;
  const assignment = block.providers.find((each) => sameSlot(each.slot, slot));
  if (!assignment) {
    const detail = `Resources of this component belong to ${label}. Pass that provider in "providers" until they are gone.`;
    throw Blocked.at(block.header, 'Missing required provider configuration', detail);
  }
  const provider = chooseProvider(translator.facts, site, assignment.value);
  if (provider.block.requirement.source !== slot.source) {
    const detail = `The module expects ${label}, but this is a configuration of ${provider.block.requirement.source}.`;
    throw Blocked.at(assignment.value, 'Invalid provider configuration', detail);
  }
  requireKnownConfiguration(translator.facts, provider);
  addProviderBlock(translator.forProvider(), provider, slot.alias);
}

function nameInModule({ requiredProviders }: Module, { source }: ProviderSlot): string {
  return [...requiredProviders].find(([, requirement]) => requirement.source === source)?.[0] ?? providerType(source);
}

function sameSlot(a: ProviderSlot, b: ProviderSlot): boolean {
  return a.source === b.source && a.alias === b.alias;
}

function distinct(slots: readonly ProviderSlot[]): ProviderSlot[] {
  return slots.filter((slot, index) => slots.findIndex((each) => sameSlot(each, slot)) === index);
}
