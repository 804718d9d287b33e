import { readInstanceAddress } from './instance-address.js';
import type { JsonModule, JsonResourceChange } from './plan-json.js';
import type { Schemas } from './resource-schema.js';

/** The write-only arguments that a planned resource can take. */
export function writeOnlyNames(
  { provider_name: provider, mode, type, change }: JsonResourceChange,
  schemas: Schemas,
): string[] {
  return change.after ? (schemas.schemaOf({ provider, mode, type })?.writeOnly ?? []) : [];
}

/** Those that it is given. The plan has null for them all, so only the configuration tells. */
export function writeOnlyArguments(
  resource: JsonResourceChange,
  root: JsonModule | undefined,
  schemas: Schemas,
): string[] {
  const names = writeOnlyNames(resource, schemas);
  if (names.length === 0) return [];

  const { calls } = readInstanceAddress(resource.address);
  const module = calls.reduce((parent, call) => parent?.module_calls?.[call]?.module, root);
  const block = module?.resources?.find(
    ({ mode, type, name }) => mode === resource.mode && type === resource.type && name === resource.name,
  );
  return names.filter((name) => block?.expressions?.[name] !== undefined);
}
