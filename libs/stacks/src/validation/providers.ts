import { sourceGiven } from '../components/provider-assignments.js';
import { didYouMean, type Report } from '../diagnostics.js';
import { dottedName } from '../loading/body.js';
import type { ComponentBlock, ProviderAssignment, ProviderBlock, StackDeclarations } from '../model.js';
import type { Module, ProviderSlot } from '../module-model.js';
import { BUILT_IN_PROVIDER, slotId } from '../provider-source.js';
import { describeCall } from './outputs.js';

export function checkProviderBlock(
  { type, header }: ProviderBlock,
  { requiredProviders }: StackDeclarations,
  report: Report,
): void {
  if (requiredProviders.has(type)) return;
  const wayOut = didYouMean(type, requiredProviders.keys()) || ` Add ${type} = { source = "…", version = "…" } there.`;
  report.error(header, 'Undeclared provider', `"${type}" is not in this stack's required_providers.${wayOut}`);
}

/** Only the configurations that the module tree uses matter. Surplus ones are allowed. */
export function checkComponentProviders(component: ComponentBlock, stack: StackDeclarations, report: Report): void {
  const { module, providers, header } = component;
  if (!module) return;
  for (const slot of module.usedProviders) {
    const assignment = providers.find((each) => slotId(each.slot) === slotId(slot));
    if (assignment) checkAssignment(assignment, stack, report);
    else if (slot.source !== BUILT_IN_PROVIDER) {
      const detail = `The module of ${describeCall(component)} uses ${slot.source}, which is not passed to it. Add ${exampleEntry(slot, module, stack)} to "providers".`;
      report.error(header, 'Missing provider', detail);
    }
  }
}

function checkAssignment({ slot, value }: ProviderAssignment, stack: StackDeclarations, report: Report): void {
  const given = sourceGiven(value, stack);
  if (given !== undefined && given !== slot.source) {
    const detail = `The module means ${slot.source} by this key, but this is a configuration of ${given}. Pass another, or correct the source in the module's required_providers.`;
    report.error(value, 'Wrong provider', detail);
  }

  const [root, ...names] = dottedName(value) ?? [];
  if (root === 'provider' && stack.providers.get(names.join('.'))?.forEach) {
    const detail = `This provider has for_each. Choose one instance, as in provider.${names.join('.')}[each.key].`;
    report.error(value, 'Missing provider key', detail);
  }
}

function exampleEntry({ source, alias }: ProviderSlot, module: Module, { providers }: StackDeclarations): string {
  const [localName = source.split('/').at(-1)] =
    [...module.requiredProviders].find(([, each]) => each.source === source) ?? [];
  const [block = `${localName}.NAME`] = [...providers].find(([, each]) => each.requirement.source === source) ?? [];
  return `${localName}${alias === undefined ? '' : `.${alias}`} = provider.${block}`;
}
