import type { EngineName, RootModule } from '#contracts';
import { addressOf } from './address.js';

export interface Requirement {
  readonly source: string;
  readonly address: string;
  readonly constraints: readonly string[];
}

/** One for each address: `hashicorp/aws` and the same with the engine's own host are one provider. */
export function mergeRequirements(stated: Readonly<RootModule['providers']>, engine: EngineName): Requirement[] {
  const merged = new Map<string, Requirement>();
  for (const { source, constraints } of stated) {
    const address = addressOf(source, engine);
    const known = merged.get(address) ?? { source, address, constraints: [] };
    merged.set(address, { ...known, constraints: [...new Set([...known.constraints, ...constraints])] });
  }
  return [...merged.values()];
}
