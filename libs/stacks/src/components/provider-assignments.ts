import { isIdentifier, type Block, type Expression, type ObjectItem } from '#hcl';
import type { Report } from '../diagnostics.js';
import { argument, dottedName, keyName, unwrapped } from '../loading/body.js';
import type { ProviderAssignment, StackDeclarations } from '../model.js';
import type { Module, ProviderSource } from '../module-model.js';
import { impliedSource, slotId, slotOf } from '../provider-source.js';

export type ProviderScope = Pick<StackDeclarations, 'requiredProviders' | 'variables'>;

interface Entry extends ObjectItem {
  readonly name: string;
  readonly alias?: string;
}

/** A component's `providers`, with at most one entry for each slot. */
export function decodeProviderAssignments(
  block: Block,
  module: Module | undefined,
  scope: ProviderScope,
  report: Report,
): ProviderAssignment[] {
  const entries = entriesOf(block, report).map((entry) => ({
    ...entry,
    meant: module && sourceIn(module, entry.name),
  }));
  const assignments = new Map<string, ProviderAssignment>();

  // A key that the module knows must win its slot over a surplus key for the same provider.
  for (const { name, alias, key, value, meant } of entries.toSorted((a, b) => Number(!a.meant) - Number(!b.meant))) {
    const source = meant ?? sourceGiven(value, scope) ?? scope.requiredProviders.get(name)?.source;
    const slot = slotOf(source ?? impliedSource(name), alias);
    if (!assignments.has(slotId(slot))) assignments.set(slotId(slot), { slot, key, value });
    else if (module) {
      const detail = `Another entry already passes this configuration of ${slot.source}. Remove this one, or give it an alias that the module declares.`;
      report.warn(key, 'Provider entry has no effect', detail);
    }
  }
  return [...assignments.values()];
}

/** Which provider an expression gives, where syntax tells: a provider block, or a variable of a `providerconfig` type. */
export function sourceGiven(value: Expression, scope: ProviderScope): ProviderSource | undefined {
  const node = unwrapped(value);
  const [root, name = ''] = dottedName(node.kind === 'index' ? node.target : node) ?? [];
  const type = root === 'var' ? scope.variables.get(name)?.type : undefined;
  const [typeArgument] = type?.kind === 'call' && type.name === 'providerconfig' ? type.arguments : [];
  const localName = root === 'provider' ? name : typeArgument && keyName(typeArgument);
  return localName === undefined ? undefined : scope.requiredProviders.get(localName)?.source;
}

function sourceIn({ requiredProviders, usedProviders }: Module, localName: string): ProviderSource | undefined {
  const known =
    requiredProviders.get(localName) ?? usedProviders.find(({ source }) => source === impliedSource(localName));
  return known?.source;
}

function entriesOf(block: Block, report: Report): Entry[] {
  const providers = argument(block, 'providers');
  if (!providers) return [];
  if (providers.kind !== 'object') {
    const detail = '"providers" must be written out as an object, such as { aws = provider.aws.this }.';
    report.error(providers, 'Invalid providers argument', detail);
    return [];
  }

  const entries = new Map<string, Entry>();
  for (const item of providers.items) {
    const parts = (item.key.kind !== 'parentheses' && dottedName(item.key)) || [];
    const [name, alias] = parts;
    const written = parts.join('.');
    if (name === undefined || parts.length > 2 || !parts.every(isIdentifier)) {
      const detail = "A key is the module's name for a provider, with or without an alias: aws, or aws.west.";
      report.error(item.key, 'Invalid provider key', detail);
    } else if (entries.has(written)) {
      report.error(item.key, 'Duplicate provider key', `"${written}" is already passed. Remove one of the entries.`);
    } else entries.set(written, { ...item, name, alias });
  }
  return [...entries.values()];
}
