import type { Deferral } from '#contracts';
import { dependenciesFirst } from './graph.js';
import type { Step, StoredInstance } from './model.js';

export interface PlannedStep extends Omit<Step, 'after'> {
  /** The instance is destroyed, forgotten or dropped. */
  readonly leaving: boolean;
}

/**
 * Orders a round. What stays follows its declared dependencies. What leaves goes after everything that was recorded as
 * using it, and before changes to what it used. Those rules can contradict each other, and then the earlier one wins.
 */
export function orderSteps(planned: readonly PlannedStep[], stored: ReadonlyMap<string, StoredInstance>): Step[] {
  const steps = new Map(planned.map((step) => [step.component, step]));
  const after = new Map(
    planned.map(({ component, dependencies }) => [component, new Set(dependencies.filter((each) => steps.has(each)))]),
  );
  const edges = (component: string): Iterable<string> => after.get(component) ?? [];

  const recorded = planned.flatMap((user) =>
    (stored.get(user.component)?.dependencies ?? []).flatMap((name) => {
      const used = steps.get(name);
      return used && (used.leaving || user.leaving) ? [{ user, used }] : [];
    }),
  );
  const rank = ({ user, used }: (typeof recorded)[number]): number => (used.leaving ? (user.leaving ? 0 : 1) : 2);
  for (const { user, used } of recorded.toSorted((a, b) => rank(a) - rank(b))) {
    if (!dependenciesFirst([user.component], edges).includes(used.component))
      after.get(used.component)?.add(user.component);
  }

  return dependenciesFirst(steps.keys(), edges).flatMap((component) => {
    const step = steps.get(component);
    return step
      ? [{ component, action: step.action, dependencies: step.dependencies, after: [...edges(component)] }]
      : [];
  });
}

/** What leaves must wait for a later round while a deferred instance is recorded as using it. */
export function heldBack(
  planned: readonly PlannedStep[],
  deferred: readonly Deferral[],
  stored: ReadonlyMap<string, StoredInstance>,
): Deferral[] {
  const leaving = new Set(planned.filter((step) => step.leaving).map(({ component }) => component));
  const isDeferred = (address: string): boolean =>
    deferred.some(
      ({ component }) => address === component || ['[', '.'].some((next) => address.startsWith(component + next)),
    );
  const users = [...stored.keys()].filter(isDeferred);
  const held: Deferral[] = [];
  for (const user of users) {
    for (const component of stored.get(user)?.dependencies ?? []) {
      if (!leaving.delete(component)) continue;
      held.push({ component, reason: `${user} still uses it, and is deferred` });
      users.push(component);
    }
  }
  return held;
}
