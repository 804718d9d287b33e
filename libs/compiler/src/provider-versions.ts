import { posix } from 'node:path';
import { quoteString, rangeOf } from '#hcl';
import { isIdleProvider, type Module, modulesUnder, type ProviderRequirement, type StackDeclarations } from '#stacks';
import { directoryOf } from './module-tree.js';
import type { Program } from './program.js';
import { writtenSource } from './provider-names.js';

/** Requires the providers of a module tree, under the stack's constraints. Those of the modules become pins. */
export function requireProviders(
  program: Program,
  module: Module,
  own: StackDeclarations,
  root: StackDeclarations,
): void {
  const needed = module.treeRequirements.filter(({ source }) => !isIdleProvider(source, module, root));
  for (const { source, explicitHost } of needed) program.providers.require({ source, explicitHost });
  for (const requirement of own.requiredProviders.values()) {
    if (needed.some(({ source }) => source === requirement.source)) program.providers.require(requirement);
  }
  for (const each of modulesUnder([module])) {
    for (const [name, requirement] of each.requiredProviders) addPin(program, each, name, requirement);
  }
}

function addPin(program: Program, module: Module, name: string, requirement: ProviderRequirement): void {
  const { source, version, span } = requirement;
  if (version === undefined) return;
  const directory = directoryOf(program, module.folder);
  const range = rangeOf(span);
  const aliases = module.aliases.filter((slot) => slot.source === source).map(({ alias }) => `${name}.${alias}`);
  const entry = `{ source = ${quoteString(writtenSource(requirement))}, configuration_aliases = [${aliases.join(', ')}] }`;
  program.providers.pin(source, {
    constraint: version,
    range: { ...range, filename: posix.join(directory, posix.basename(range.filename)) },
    override: {
      // Of several override files, the last by name wins.
      path: posix.join(directory, `zzzz_stackd_${name}_override.tf`),
      text: `terraform {\nrequired_providers {\n${name} = ${entry}\n}\n}\n`,
    },
  });
}
