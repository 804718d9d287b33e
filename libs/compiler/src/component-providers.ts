import { type Expression, hasUnknown, type Reference, referencesIn, referencesInBody } from '#hcl';
import { BUILT_IN_PROVIDER, isIdleProvider, type Module, type ProviderSlot, targetOf } from '#stacks';
import { Blocked, mapAll } from './blocked.js';
import { attributed, tupleCode } from './code.js';
import type { Facts } from './facts.js';
import { readsMoment } from './impure-calls.js';
import { Program } from './program.js';
import { addProviderBlock } from './provider-block.js';
import { chooseProvider, type ProviderInstance } from './provider-choice.js';
import { providerType } from './provider-names.js';
import { requireProviders } from './provider-versions.js';
import { type Instance, placeId } from './scope.js';
import { Translator } from './translator.js';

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
  const { root } = translator.facts.configuration;
  requireProviders(translator.program, module, instance.site.scope.declarations, root);

  const needed = distinct([...module.usedProviders, ...inState]).filter(({ source }) => source !== BUILT_IN_PROVIDER);
  mapAll(needed, (slot) => configure(translator, instance, slot, slot.alias));

  const passed = distinct([...module.aliases, ...module.usedProviders]).filter(
    ({ source }) => !isIdleProvider(source, module, root),
  );
  for (const slot of passed) {
    if (slot.alias === undefined || needed.some((each) => sameSlot(each, slot))) continue;
    translator.program.addBlock(`provider "${providers.require(slot)}" {\nalias = "${slot.alias}"\n}`);
  }
  const aliased = passed
    .filter(({ alias }) => alias !== undefined)
    .map((slot) => `${nameInModule(module, slot)}.${slot.alias} = ${providers.require(slot)}.${slot.alias}`);
  // Configurations without an alias are inherited, but a module can hand on only one that it was given by name.
  const handedOn = [...module.handedOn].map(([name, source]) => `${name} = ${providers.require({ source })}`);
  return [...aliased, ...handedOn];
}

/** As `addProviders`, under aliases that start with the name of the call: a login inherits nothing from its reader. */
export function addLoginProviders(translator: Translator, login: Instance, module: Module, call: string): string[] {
  const { program, facts } = translator;
  const { root } = facts.configuration;
  requireProviders(program, module, login.site.scope.declarations, root);

  const handedOn = [...module.handedOn.values()].map((source): ProviderSlot => ({ source }));
  const slots = distinct([...module.usedProviders, ...module.aliases, ...handedOn]).filter(
    ({ source }) => !isIdleProvider(source, module, root),
  );
  return mapAll(slots.entries(), ([index, slot]) => {
    const [name, alias] = [program.providers.require(slot), `stackd_${call}_${index}`];
    const isUsed = slot.source !== BUILT_IN_PROVIDER && module.usedProviders.some((each) => sameSlot(each, slot));
    if (isUsed) configure(translator, login, slot, alias);
    else program.addBlock(`provider "${name}" {\nalias = "${alias}"\n}`);
    return `${nameInModule(module, slot)}${slot.alias === undefined ? '' : `.${slot.alias}`} = ${name}.${alias}`;
  });
}

function configure(
  translator: Translator,
  { block, site }: Instance,
  slot: ProviderSlot,
  alias: string | undefined,
): void {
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
  addProviderBlock(translator.forProvider(), provider, alias);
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

/** Defers unless every value that the provider's configuration reads is known. */
function requireKnownConfiguration(facts: Facts, { block, site }: ProviderInstance): void {
  if (!block.config) return;
  const parts = referencesInBody(block.config).flatMap((reference) => standalonePart(reference) ?? []);
  // Only those that reach an unknown output are asked about, since a login's outputs are unknown in any question.
  const reads = mapAll(parts, (part) => {
    const scratch = new Program();
    new Translator(scratch, facts, { tokens: false, forProvider: false }).inline(part, site);
    // No later round would know more of timestamp() or uuid().
    return scratch.finish().uses.some((use) => !readsMoment(use) && hasUnknown(use.output.value)) ? [part] : [];
  }).flat();
  if (reads.length === 0) return;

  const name = `provider.${block.type}.${block.name}`;
  const answer = facts.answer({
    key: `known ${name} ${placeId(site)}`,
    // can() is unknown unless its argument is wholly known, and tells nothing else of it.
    write: (translator) =>
      attributed(block.header, tupleCode(reads.map((read) => ['can(', translator.inline(read, site), ')']))),
  });
  if (hasUnknown(answer)) {
    throw new Blocked({ kind: 'deferred', reason: `the configuration of ${name} is not known until apply` });
  }
}

/** The longest start of a reference that means something on its own: not past a splat, or an index by a loop variable. */
function standalonePart(reference: Reference): Expression | undefined {
  const target = targetOf(reference);
  if (!target || target.kind === 'terraform') return undefined;
  const end = reference.steps.findIndex(
    ({ node }) => node.kind === 'splat' || (node.kind === 'index' && !referencesIn(node.key).every(targetOf)),
  );
  return reference.steps.at(end === -1 ? -1 : end - 1)?.node;
}
