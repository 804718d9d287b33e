import { walk, type Expression } from '#hcl';
import type { ProviderRequirement, StackDeclarations } from '#stacks';
import type { Edit } from './code.js';

/** Gives each provider function the local name that its provider has in the generated module. */
export function providerFunctionEdits(
  expression: Expression,
  { requiredProviders }: StackDeclarations,
  localName: (requirement: ProviderRequirement) => string,
): Edit[] {
  return [...walk(expression)].flatMap((node) => {
    if (node.kind !== 'call') return [];
    const [namespace, provider = '', name] = node.name.split('::');
    const requirement = namespace === 'provider' ? requiredProviders.get(provider) : undefined;
    return requirement ? [{ span: node.nameSpan, text: `provider::${localName(requirement)}::${name}` }] : [];
  });
}
