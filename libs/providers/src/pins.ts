import type { Diagnostic } from '#contracts';
import { VersionConstraints } from '#sources';
import type { Pin, Requirement } from './requirements.js';

/** The newest version that the stack allows. One that the modules allow as well is preferred. */
export function chooseVersion({ constraints, pins }: Requirement, versions: readonly string[]): string | undefined {
  return (
    new VersionConstraints([...constraints, ...pins.map(({ constraint }) => constraint)]).newestOf(versions) ??
    new VersionConstraints(constraints).newestOf(versions)
  );
}

/** The pins that the chosen version does not meet, each with its warning. */
export function overruledPins<Given extends Pin>(
  { source, pins = [] }: { readonly source: string; readonly pins?: readonly Given[] },
  version: string,
): (Given & { warning: Diagnostic })[] {
  return pins
    .filter(({ constraint }) => !new VersionConstraints([constraint]).admits(version))
    .map((pin) => ({
      ...pin,
      warning: {
        severity: 'warning',
        summary: 'Module asks for another provider version',
        detail: `This module asks for ${source} "${pin.constraint}", but runs with ${version}, since the stack chooses provider versions. If it does not work with that one, change the stack's constraint and run "stackd lock".`,
        range: pin.range,
      },
    }));
}
