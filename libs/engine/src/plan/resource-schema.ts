import type { Type } from '#hcl';

export const EVERY_ELEMENT = Symbol('every element');

/** Attribute names, keys and positions that lead into a value. */
export type MarkedPath = (string | typeof EVERY_ELEMENT)[];

export interface ResourceKind {
  /** Its full source address. */
  provider: string;
  mode: string;
  type: string;
}

/** What it takes to read a resource's values from a plan. */
export interface ResourceSchema {
  /** Missing if it has a collection whose elements may differ in type, which the engine stores in another form. */
  type?: Type;
  sensitive: MarkedPath[];
  /** The names of its write-only arguments. */
  writeOnly: string[];
}

export interface Schemas {
  schemaOf(kind: ResourceKind): ResourceSchema | undefined;
}

/** The source address within that of a provider configuration. */
export function providerIn(configuration = ''): string {
  return /provider\["([^"]+)"\]/.exec(configuration)?.[1] ?? '';
}

const TERRAFORM_DATA: ResourceSchema = {
  type: ['object', { id: 'string', input: 'dynamic', output: 'dynamic', triggers_replace: 'dynamic' }],
  sensitive: [],
  writeOnly: [],
};

/** The built-in provider runs within the engine, where the gateway cannot ask it. */
export function builtInSchemaOf({ provider, type }: ResourceKind): ResourceSchema | undefined {
  return provider === 'terraform.io/builtin/terraform' && type === 'terraform_data' ? TERRAFORM_DATA : undefined;
}
