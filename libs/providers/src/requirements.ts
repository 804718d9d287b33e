import type { Diagnostic, EngineName } from '#contracts';
import { addressOf } from './address.js';

/** A module's constraint on a provider's version. */
export interface Pin {
  readonly constraint: string;
  readonly range?: Diagnostic['range'];
}

export interface StatedRequirement {
  readonly source: string;
  /** The stack's, which bind. */
  readonly constraints: readonly string[];
  readonly pins?: readonly Pin[];
}

export interface Requirement extends Required<StatedRequirement> {
  readonly address: string;
}

/** One for each address: `hashicorp/aws` and the same with the engine's own host are one provider. */
export function mergeRequirements(stated: readonly StatedRequirement[], engine: EngineName): Requirement[] {
  const merged = new Map<string, Requirement>();
  for (const { source, constraints, pins = [] } of stated) {
    const address = addressOf(source, engine);
    const known = merged.get(address) ?? { source, address, constraints: [], pins: [] };
    merged.set(address, {
      ...known,
      constraints: [...new Set([...known.constraints, ...constraints])],
      pins: [...known.pins, ...pins],
    });
  }
  return [...merged.values()];
}
