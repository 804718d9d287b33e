import { isDeepStrictEqual } from 'node:util';
import { dependenciesFirst } from './graph.js';
import type { StoredInstance } from './model.js';
import type { Edge } from './move-resources.js';
import { type Moves, type PlannedMove, renamesIn } from './moves.js';

/**
 * The recorded dependencies that moves change. An apply records them anew, but a destroy goes by these. So what takes
 * resources from an instance also takes its place among the others, as far as that makes no cycle.
 */
export function dependenciesAfter(
  list: readonly PlannedMove[],
  betweenResources: readonly Edge[],
  stored: ReadonlyMap<string, StoredInstance>,
): Moves['dependencies'] {
  const renames = renamesIn(list);
  const replaced = new Set(renames.values());
  const renamed = (component: string): string => renames.get(component) ?? component;
  const before = new Map(
    [...stored].flatMap(([component, { dependencies }]) =>
      replaced.has(component) && !renames.has(component) ? [] : [[renamed(component), dependencies] as const],
    ),
  );
  const graph = new Map([...before].map(([component, each]) => [component, new Set(each.map(renamed))]));
  const edgesOf = (component: string): Iterable<string> => graph.get(component) ?? [];

  const splits = new Map(
    list.flatMap(({ leaves, to }) => (leaves ? [[`${leaves} ${to.component}`, [leaves, to.component] as const]] : [])),
  );
  const inherited = [...splits.values()].flatMap(([source, target]): Edge[] => [
    ...[...edgesOf(source)].map((dependency): Edge => [target, dependency]),
    ...[...graph].filter(([, each]) => each.has(source)).map(([dependant]): Edge => [dependant, target]),
  ]);
  for (const [dependant, dependency] of [...betweenResources, ...inherited]) {
    if (!dependenciesFirst([dependency], edgesOf).includes(dependant))
      graph.set(dependant, new Set([...edgesOf(dependant), dependency]));
  }
  return [...graph]
    .map(([component, each]) => ({ component, dependencies: [...each] }))
    .filter(({ component, dependencies }) => !isDeepStrictEqual(dependencies, before.get(component) ?? []));
}
