import { isDeepStrictEqual } from 'node:util';
import type { Deferral, Diagnostic, RoundPlan } from '#contracts';

const MAX_RESOURCES_LISTED = 20;

export function noProgress(deferred: readonly Deferral[], conclusion: string): Diagnostic {
  const lines = deferred.flatMap(({ component, reason, resources = [] }) => [
    `${component} is deferred: ${reason}.`,
    ...resources.slice(0, MAX_RESOURCES_LISTED).map((each) => `  ${each.address}: ${each.reason}.`),
    ...(resources.length > MAX_RESOURCES_LISTED ? [`  And ${resources.length - MAX_RESOURCES_LISTED} more.`] : []),
  ]);
  return { severity: 'error', summary: 'No progress is possible', detail: [...lines, conclusion].join('\n') };
}

/**
 * An error if the round would apply and defer what the one before it did. A component with deferred resources is planned
 * in every round, so a resource that changes at each plan would be applied until the rounds run out.
 */
export function repeatedRound(plan: RoundPlan, previous: RoundPlan): Diagnostic | undefined {
  if (!plan.deferred.some(({ resources }) => resources)) return undefined;
  if (!isDeepStrictEqual(workOf(plan), workOf(previous))) return undefined;
  return noProgress(plan.deferred, `Round ${previous.round} made the same changes, and that did not change this.`);
}

function workOf({ components, deferred }: RoundPlan): string[][] {
  const changes = components.flatMap(({ component, resources }) =>
    resources.map(({ address, actions }) => [component, address, ...actions]),
  );
  const left = deferred.map(({ component, resources = [] }) => [component, ...resources.map(({ address }) => address)]);
  return [...changes, ...left];
}
