import { z } from 'zod';
import { ProblemError } from '#contracts';
import { isIdentifier, type Type, valueFromJson } from '#hcl';
import { canonicalAddress } from '#planner';
import { parseProviderSource } from '#stacks';
import { StateOutline } from '#tfstate';

const NAME = String.raw`[\p{ID_Start}_][\p{ID_Continue}-]*`;
const KEY = String.raw`\[(?:\d+|"(?:[^"\\]|\\.)*")\]`;
const MODULE_INSTANCE = String.raw`module\.${NAME}(?:${KEY})?`;
const whole = (pattern: string): RegExp => new RegExp(`^${pattern}$`, 'u');

const MODULE = whole(String.raw`${MODULE_INSTANCE}(?:\.${MODULE_INSTANCE})*`);
const RESOURCE = whole(
  String.raw`(?:${MODULE_INSTANCE}\.)*(?:(?:data|ephemeral)\.|(?!module\.|data\.))${NAME}\.${NAME}`,
);
/** Captures the address without an instance key, and the provider's source. */
const PROVIDER = whole(String.raw`((?:module\.${NAME}\.)*provider\["([^"]+)"\](?:\.${NAME})?)(?:${KEY})?`);
const LEGACY_PROVIDER = /(^|\.)provider\.[\w.-]+$|\/-\//;
const ENGINE_VERSION = /^(v?\d+(\.\d+)*(-?[\w~-]+(\.[\w~-]+)*)?(\+[\w~.-]+)?)?$/;

const NO_PROVIDER = 'must be an address such as provider["registry.terraform.io/hashicorp/aws"]';

/** An object that may have further fields, as later engines add some. */
function objectOf<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$loose> {
  return z.looseObject(shape).superRefine((object, context) => {
    // The engines take "Instances" for "instances", so they would read another state than stackd does.
    for (const key of Object.keys(object)) {
      if (Object.hasOwn(shape, key) || !Object.hasOwn(shape, key.toLowerCase())) continue;
      context.addIssue({ code: 'custom', path: [key], message: 'must be written in lower case' });
    }
  });
}

/** The provider configuration of a resource, or of an instance whose provider has `for_each`, as on OpenTofu. */
export function providerWithoutKey(address: string): string | undefined {
  const [, configuration, source = ''] = PROVIDER.exec(address) ?? [];
  return parseProviderSource(source) && configuration;
}

function hasItsType({ value, type }: { value: unknown; type: Type }): boolean {
  try {
    return Boolean(valueFromJson(value, type));
  } catch {
    return false;
  }
}

const Identifier = z.string().refine(isIdentifier, 'must be a name of letters, digits, "_" and "-"');
const SchemaVersion = z.int().min(0).nullish();
const JsonObject = z.custom<object>(
  (value) => typeof value === 'object' && value !== null && !Array.isArray(value),
  'must be an object',
);

const ProviderAddress = z
  .string()
  .refine(
    (text) => !LEGACY_PROVIDER.test(text),
    'is of Terraform 0.12. Update it with "terraform state replace-provider"',
  )
  .refine(providerWithoutKey, NO_PROVIDER);

const PathStep = z.discriminatedUnion(
  'type',
  [
    z.object({ type: z.literal('get_attr'), value: z.string() }),
    z.object({ type: z.literal('index'), value: z.object({ type: z.json(), value: z.json() }) }),
  ],
  'must be "get_attr" or "index"',
);

const Instance = objectOf({
  index_key: z.union([z.string(), z.int()], 'must be a string or a whole number').optional(),
  status: z.enum(['', 'tainted'], 'must be "tainted", or left out').nullish(),
  deposed: z
    .string()
    .refine((key) => [0, 8].includes(Buffer.byteLength(key)), 'must be a key of 8 characters')
    .optional(),
  provider: ProviderAddress.optional(),
  schema_version: SchemaVersion,
  attributes: JsonObject.optional(),
  attributes_flat: z.record(z.string(), z.string()).nullish(),
  sensitive_attributes: z.array(z.array(PathStep)).nullish(),
  identity_schema_version: SchemaVersion,
  identity: JsonObject.nullish(),
  private: z.base64('must be base64').nullish(),
  dependencies: z.array(z.string().regex(RESOURCE, 'must be the address of a resource')).nullish(),
  create_before_destroy: z.boolean().nullish(),
});

const Resource = objectOf({
  module: z
    .string()
    .refine(
      (text) => text === '' || (MODULE.test(text) && canonicalAddress(text)),
      'must be an address such as module.app["eu"]',
    )
    .optional(),
  mode: z.enum(['managed', 'data'], 'must be "managed" or "data"'),
  type: Identifier,
  name: Identifier,
  provider: ProviderAddress.refine((text) => providerWithoutKey(text) === text, NO_PROVIDER).optional(),
  instances: z.array(Instance),
});

const Output = objectOf({
  value: z.unknown(),
  type: z.custom<Type>((type) => typeof type === 'string' || Array.isArray(type)),
  sensitive: z.boolean().nullish(),
}).refine(hasItsType, 'has a value that is not of its type');

const PushedState = objectOf({
  ...StateOutline.shape,
  terraform_version: z.string().regex(ENGINE_VERSION, 'must be a version number').nullish(),
  outputs: z.record(z.string(), Output).nullish(),
  resources: z.array(Resource),
  check_results: z.array(JsonObject).nullish(),
});

type Resource = z.infer<typeof Resource>;

/**
 * Refuses what either engine's reader would refuse, and what it would pass over or read otherwise than stackd. The
 * states that workers store come from an engine, and are not held to this.
 */
export function checkPushedState(json: unknown): void {
  const { data: state, error } = PushedState.safeParse(json, { error: () => 'is missing or wrong' });
  for (const { path, message } of error?.issues ?? []) refuse(path, message);

  const objects = new Map<string, PropertyKey[]>();
  for (const [index, resource] of state?.resources.entries() ?? []) {
    checkProviders(resource, ['resources', index]);
    const { module = '', mode, type, name, instances } = resource;
    const block = [canonicalAddress(module), mode, type, name];
    for (const [position, { index_key: key, deposed = '' }] of instances.entries()) {
      const [id, path] = [JSON.stringify([block, key, deposed]), ['resources', index, 'instances', position]];
      const first = objects.get(id);
      if (first) refuse(path, `has the same address as ${z.core.toDotPath(first)}`);
      objects.set(id, path);
    }
  }
}

/** Terraform passes over a resource without a provider, and says nothing. */
function checkProviders({ provider, instances }: Resource, path: PropertyKey[]): void {
  const configurations = instances.map((instance) => instance.provider ?? provider);
  if (configurations.includes(undefined)) refuse([...path, 'provider'], 'is missing');
  if (new Set(configurations.map((address = '') => providerWithoutKey(address))).size > 1) {
    refuse(path, 'has instances of different provider configurations');
  }
}

function refuse(path: PropertyKey[], fault: string): never {
  throw new ProblemError('invalid_state', `The state is not valid: ${z.core.toDotPath(path)} ${fault}.`);
}
