import type { NamedValue } from '#contracts';
import type { DeclaredOutput } from './model.js';

/** Gives each output the type that it had where it was last seen as null, or as a value that may turn out null. */
export function withNullTypes(outputs: readonly DeclaredOutput[], seen: readonly NamedValue[] = []): DeclaredOutput[] {
  const values = new Map(seen.map(({ name, value }) => [name, value]));
  return outputs.map((output) => {
    const value = values.get(output.name);
    return { ...output, nullType: value?.kind === 'null' || value?.kind === 'unknown' ? value.type : undefined };
  });
}
