import { referencesIn, type Attribute, type Expression, type Span } from '#hcl';
import { listOf, type Report } from '../diagnostics.js';
import type {
  ComponentBlock,
  OutputBlock,
  ProviderBlock,
  RemovedBlock,
  StackBlock,
  StackDeclarations,
} from '../model.js';
import { targetOf, type Target } from '../target.js';
import { stronglyConnected } from './graph.js';
import { configReferences } from './provider-config.js';

/** Something in a file that has expressions. Its id is the reference that names it, such as `provider.aws.this`. */
export type Item = { readonly id: string; readonly header: Span } & Readonly<
  | { kind: 'local'; local: Attribute }
  | { kind: 'provider'; block: ProviderBlock }
  | { kind: 'call'; block: ComponentBlock | StackBlock; removed?: RemovedBlock }
  | { kind: 'output'; block: OutputBlock }
>;

export type LocalItem = Extract<Item, { kind: 'local' }>;

/** Each stack's items, with dependencies before their dependants. */
export type OrderedItems = ReadonlyMap<StackDeclarations, readonly Item[]>;

const MAX_NAMED_MEMBERS = 20;

export function localItems(locals: ReadonlyMap<string, Attribute>): LocalItem[] {
  return [...locals.values()].map((local) => ({ kind: 'local', id: `local.${local.name}`, header: local, local }));
}

export function itemsOf({ locals, providers, components, stacks, removed, outputs }: StackDeclarations): Item[] {
  return [
    ...localItems(locals),
    ...[...providers].map(([name, block]): Item => ({
      kind: 'provider',
      id: `provider.${name}`,
      header: block.header,
      block,
    })),
    ...[...components.values(), ...stacks.values()].map((block): Item => ({
      kind: 'call',
      id: `${block.kind}.${block.name}`,
      header: block.header,
      block,
    })),
    ...removed.map((each, index): Item => ({
      kind: 'call',
      id: `removed.${index}`,
      header: each.call.header,
      block: each.call,
      removed: each,
    })),
    ...[...outputs.values()].map((block): Item => ({
      kind: 'output',
      id: `output.${block.name}`,
      header: block.header,
      block,
    })),
  ];
}

export function forEachOf(item: Item): Expression | undefined {
  return item.kind === 'provider' || item.kind === 'call' ? item.block.forEach : undefined;
}

/** An item's arguments, apart from `for_each` and a provider's `config`. */
export function argumentsOf(item: Item): Expression[] {
  switch (item.kind) {
    case 'local':
      return [item.local.value];
    case 'output':
      return [item.block.value];
    case 'provider':
      return [];
    case 'call': {
      const providers = item.block.kind === 'component' ? item.block.providers.map(({ value }) => value) : [];
      const keys = item.removed?.from.map(({ key }) => key) ?? [];
      return [item.block.inputs, ...providers, ...keys].filter((expression) => expression !== undefined);
    }
  }
}

export function targetsIn(expression: Expression | undefined): Target[] {
  return expression ? referencesIn(expression).flatMap((reference) => targetOf(reference) ?? []) : [];
}

export function targetsOfItem(item: Item): Target[] {
  const config = item.kind === 'provider' && item.block.config ? configReferences(item.block.config) : [];
  return [
    ...[forEachOf(item), ...argumentsOf(item)].flatMap(targetsIn),
    ...config.flatMap((reference) => targetOf(reference) ?? []),
  ];
}

export function idOf({ kind, name }: Pick<Target, 'kind' | 'name'>): string {
  return `${kind}.${name}`;
}

/** Puts dependencies before their dependants, and reports the cycles that prevent it. */
export function inDependencyOrder<Ordered extends Item>(items: readonly Ordered[], report: Report): Ordered[] {
  const byId = new Map(items.map((item) => [item.id, item]));
  const edges = new Map(
    items.map((item) => {
      const named = [...targetsOfItem(item), ...(item.kind === 'call' ? item.block.dependsOn : [])];
      return [item, named.flatMap((target) => byId.get(idOf(target)) ?? [])];
    }),
  );

  const groups = stronglyConnected(items, (item) => edges.get(item) ?? []);
  for (const group of groups) {
    const [first] = group;
    if (!first || (group.length === 1 && !edges.get(first)?.includes(first))) continue;
    const names = group.slice(0, MAX_NAMED_MEMBERS).map(({ id }) => id);
    if (group.length > names.length) names.push(`${group.length - names.length} more`);
    const problem = group.length === 1 ? `${first.id} refers to itself` : `${listOf(names)} depend on each other`;
    report.error(
      first.header,
      'Dependency cycle',
      `${problem}, so there is nowhere to start. Remove one of the references.`,
    );
  }
  return groups.flat();
}
