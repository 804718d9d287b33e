import type { Deferral } from '#contracts';
import { dependenciesFirst } from './graph.js';
import type { Step, StoredInstance } from './model.js';

export interface PlannedStep extends Omit<Step, 'after'> {
  /** The instance is destroyed, forgotten or dropped. */
  readonly removed: boolean;
}

/**
 * Orders a round. A declared instance follows its dependencies. A removed one goes after its recorded dependants, and
 * before changes to its recorded dependencies. Where these rules conflict, the earlier one wins.
 */
export function orderSteps(planned: readonly PlannedStep[], stored: ReadonlyMap<string, StoredInstance>): Step[] {
  const steps = new Map(planned.map((step) => [step.component, step]));
  const after = new Map(
    planned.map(({ component, dependencies }) => [
      component,
      new Set(dependencies.filter((each) => steps.get(each)?.removed === false)),
    ]),
  );
  const edges = (component: string): Iterable<string> => after.get(component) ?? [];

  const recorded = planned.flatMap((dependant) =>
    (stored.get(dependant.component)?.dependencies ?? []).flatMap((name) => {
      const dependency = steps.get(name);
      return dependency && (dependency.removed || dependant.removed) ? [{ dependant, dependency }] : [];
    }),
  );
  const rank = ({ dependant, dependency }: (typeof recorded)[number]): number =>
    dependency.removed ? (dependant.removed ? 0 : 1) : 2;
  for (const { dependant, dependency } of recorded.toSorted((a, b) => rank(a) - rank(b))) {
    if (!dependenciesFirst([dependant.component], edges).includes(dependency.component))
      after.get(dependency.component)?.add(dependant.component);
  }

  return dependenciesFirst(steps.keys(), edges).flatMap((component) => {
    const step = steps.get(component);
    return step
      ? [
          {
            component,
            action: step.action,
            uses: step.uses,
            dependencies: step.dependencies,
            after: [...edges(component)],
          },
        ]
      : [];
  });
}

/** A removal waits for a later round while one of its recorded dependants is deferred. */
export function deferredRemovals(
  planned: readonly PlannedStep[],
  deferred: readonly Deferral[],
  stored: ReadonlyMap<string, StoredInstance>,
): Deferral[] {
  const removed = new Set(planned.filter((step) => step.removed).map(({ component }) => component));
  const isDeferred = (address: string): boolean =>
    deferred.some(
      ({ component }) => address === component || ['[', '.'].some((next) => address.startsWith(component + next)),
    );
  const dependants = [...stored.keys()].filter(isDeferred);
  const held: Deferral[] = [];
  for (const dependant of dependants) {
    for (const component of stored.get(dependant)?.dependencies ?? []) {
      if (!removed.delete(component)) continue;
      held.push({ component, reason: `${dependant} still uses it, and is deferred` });
      dependants.push(component);
    }
  }
  return held;
}
