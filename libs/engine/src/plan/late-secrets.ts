import { plainAddress } from '../addresses.js';
import { masksAnything } from './masks.js';
import type { JsonPlan } from './plan-json.js';
import { EVERY_ELEMENT, type MarkedPath, type Schemas } from './resource-schema.js';

/** A resource with a sensitive value that is known only after its apply. */
export interface LateSecret {
  address: string;
  /** Only the configuration calls the value sensitive, so the provider has no reason to keep it out of the id. */
  mayBeInId: boolean;
}

export function lateSecretsOf(plan: JsonPlan, schemas: Schemas): LateSecret[] {
  return (plan.resource_changes ?? []).flatMap(({ address, provider_name: provider, mode, type, change }) => {
    const declared = schemas.schemaOf({ provider, mode, type })?.sensitive ?? [];
    const late = unknownSensitivePaths(change.after_sensitive, change.after_unknown);
    // An attribute that is unknown as a whole has no marks on its parts.
    const hasUnmarked = declared.some(([name = '']) => memberOf(change.after_unknown, name) === true);
    if (late.length === 0 && !hasUnmarked) return [];
    const mayBeInId = late.some((path) => !declared.some((each) => overlaps(each, path)));
    return [{ address: plainAddress(address), mayBeInId }];
  });
}

function unknownSensitivePaths(sensitive: unknown, unknown: unknown): string[][] {
  if (sensitive === true) return masksAnything(unknown) ? [[]] : [];
  return Object.entries(sensitive ?? {}).flatMap(([key, inner]) =>
    unknownSensitivePaths(inner, unknown === true || memberOf(unknown, key)).map((path) => [key, ...path]),
  );
}

function memberOf(mask: unknown, key: PropertyKey): unknown {
  return typeof mask === 'object' && mask !== null && Object.hasOwn(mask, key) ? Reflect.get(mask, key) : undefined;
}

/** Whether one path leads into the other. */
function overlaps(declared: MarkedPath, path: string[]): boolean {
  return declared.slice(0, path.length).every((step, index) => step === EVERY_ELEMENT || step === path[index]);
}
