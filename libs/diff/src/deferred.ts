import type { RoundPlan } from '#contracts';

/** What a round defers, such as "1 component and 2 resources". The resources are those of partly planned components. */
export function deferredText({ components, deferred }: RoundPlan): string {
  const planned = new Set(components.map(({ component }) => component));
  const parts = deferred.filter(({ component, resources }) => planned.has(component) && resources?.length);
  const counted: [count: number, noun: string][] = [
    [deferred.length - parts.length, 'component'],
    [parts.flatMap(({ resources = [] }) => resources).length, 'resource'],
  ];
  return counted
    .flatMap(([count, noun]) => (count > 0 ? [`${count} ${noun}${count === 1 ? '' : 's'}`] : []))
    .join(' and ');
}
