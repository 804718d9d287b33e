import type { Block, Expression, ObjectItem } from '#hcl';
import type { Report } from '../diagnostics.js';
import { argument, blocksOfType, dottedName } from '../loading/body.js';
import { decodeRequirement, fieldOf } from '../loading/provider-requirement.js';
import type { Module, ModuleCall, ProviderRequirement, ProviderSlot } from '../module-model.js';
import { impliedSource, slotId, slotOf } from '../provider-source.js';
import { entriesOf } from './module-files.js';
import { callsWith } from './module-references.js';

type Requirements = Module['requiredProviders'];
type ModuleProviders = Pick<
  Module,
  'requiredProviders' | 'aliases' | 'usedProviders' | 'handedOn' | 'treeRequirements' | 'treeUses'
>;

const RESOURCE_BLOCKS = new Set(['resource', 'data', 'ephemeral', 'action']);

/** Resources of every mode, also the data sources inside `check` blocks. */
export function resourcesIn(blocks: readonly Block[]): Block[] {
  const checked = blocksOfType(blocks, 'check').flatMap(({ body }) => body.blocks);
  return [...blocks, ...checked].filter(({ type }) => RESOURCE_BLOCKS.has(type));
}

export function moduleProviders(
  blocks: readonly Block[],
  calls: readonly ModuleCall[],
  report: Report,
): ModuleProviders {
  const settings = blocksOfType(blocks, 'terraform').flatMap(({ body }) => body.blocks);
  const entries = [...entriesOf(blocksOfType(settings, 'required_providers')).values()];
  const requiredProviders = new Map(entries.map((entry) => [entry.name, decodeRequirement(entry, report)]));

  const aliases = entries.flatMap((entry) => {
    const list = fieldOf(entry, 'configuration_aliases');
    return (list?.kind === 'tuple' ? list.items : []).flatMap((item) => {
      const slot = slotNamedBy(item, requiredProviders);
      return slot?.alias === undefined ? [] : [{ source: slot.source, alias: slot.alias }];
    });
  });

  const own = resourcesIn(blocks).map((block) => ({
    slot: resourceSlot(block, requiredProviders),
    span: block.header,
  }));
  const used = [...own.map(({ slot }) => slot), ...calls.flatMap((call) => slotsUsedBy(call, requiredProviders))];

  const handedOn = new Map(
    calls.flatMap(passedBy).flatMap(({ value }) => {
      const [name, alias] = dottedName(value) ?? [];
      return name !== undefined && alias === undefined ? [[name, sourceOf(name, requiredProviders)] as const] : [];
    }),
  );

  const declared = [...requiredProviders.values()];
  const implied = own
    .filter(({ slot }) => !declared.some(({ source }) => source === slot.source))
    .map(({ slot, span }): ProviderRequirement => ({ source: slot.source, span }));
  const below = calls.flatMap(({ module }) => module?.treeRequirements ?? []);

  return {
    requiredProviders,
    aliases,
    usedProviders: distinct(used, slotId),
    handedOn,
    treeRequirements: distinct([...declared, ...implied, ...below], ({ source, explicitHost, version }) =>
      [source, explicitHost, version].join(' '),
    ),
    treeUses: new Set([
      ...own.map(({ slot }) => slot.source),
      ...functionProviders(blocks).map((name) => sourceOf(name, requiredProviders)),
      ...calls.flatMap(passedBy).flatMap(({ value }) => slotNamedBy(value, requiredProviders)?.source ?? []),
      ...calls.flatMap(({ module }) => [...(module?.treeUses ?? [])]),
    ]),
  };
}

/** The local names in calls such as `provider::aws::arn_parse()`. */
function functionProviders(blocks: readonly Block[]): string[] {
  return callsWith(blocks, 'provider::').flatMap(({ name }) => name.split('::')[1] ?? []);
}

export function resourceSlot(resource: Block, requirements: Requirements): ProviderSlot {
  const chosen = argument(resource, 'provider');
  const [prefix = ''] = (resource.labels[0] ?? '').split('_');
  return (chosen && slotNamedBy(chosen, requirements)) ?? { source: sourceOf(prefix, requirements) };
}

/** The caller's configuration that fills a slot of the called module. Default configurations are inherited. */
export function slotInCaller(call: ModuleCall, slot: ProviderSlot, caller: Requirements): ProviderSlot | undefined {
  const item = passedBy(call).find(({ key }) => {
    const inside = call.module && slotNamedBy(key, call.module.requiredProviders);
    return inside && slotId(inside) === slotId(slot);
  });
  if (item) return slotNamedBy(item.value, caller);
  return slot.alias === undefined ? slot : undefined;
}

function passedBy({ block }: ModuleCall): readonly ObjectItem[] {
  const passed = argument(block, 'providers');
  return passed?.kind === 'object' ? passed.items : [];
}

function slotsUsedBy(call: ModuleCall, caller: Requirements): ProviderSlot[] {
  return (call.module?.usedProviders ?? []).flatMap((slot) => slotInCaller(call, slot, caller) ?? []);
}

function slotNamedBy(expression: Expression, requirements: Requirements): ProviderSlot | undefined {
  const [name, alias] = dottedName(expression) ?? [];
  return name === undefined ? undefined : slotOf(sourceOf(name, requirements), alias);
}

function sourceOf(localName: string, requirements: Requirements): string {
  return requirements.get(localName)?.source ?? impliedSource(localName);
}

function distinct<Item>(items: readonly Item[], idOf: (item: Item) => string): Item[] {
  const first = new Map<string, Item>();
  for (const item of items) if (!first.has(idOf(item))) first.set(idOf(item), item);
  return [...first.values()];
}
