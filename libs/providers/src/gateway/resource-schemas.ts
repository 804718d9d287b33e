import protobuf from 'protobufjs';
import { EVERY_ELEMENT, type MarkedPath, type ResourceSchema, type Schemas } from '#engine';
import { holdsDynamic, type Type } from '#hcl';
import type { Answers } from './schema.js';

const rootFor = (ownFields: string): protobuf.Root =>
  protobuf.parse(
    `syntax = "proto3";
    message Schemas { map<string, bytes> managed = 2; map<string, bytes> data = 3; }
    message Schema { Block block = 2; }
    message Block { repeated Attribute attributes = 2; repeated NestedBlock blocks = 3; }
    message Attribute { string name = 1; string type = 2; bool sensitive = 7; ${ownFields} }
    message NestedBlock { string name = 1; Block block = 2; uint32 nesting = 3; }
    message NestedAttributes { repeated Attribute attributes = 1; uint32 nesting = 3; }`,
  ).root;

/** Protocol 5 has no nested attributes, so the two number their later fields differently. */
const ROOTS = { 5: rootFor('bool writeOnly = 10;'), 6: rootFor('NestedAttributes nested = 10; bool writeOnly = 11;') };

/** By nesting mode. In the other modes there is a single object. */
const COLLECTIONS: Record<number, 'list' | 'set' | 'map'> = { 2: 'list', 3: 'set', 4: 'map' };

type Member = Omit<ResourceSchema, 'writeOnly'>;

interface Block {
  attributes: Attribute[];
  blocks?: { name: string; block: Block; nesting: number }[];
}

interface Attribute {
  name: string;
  /** As JSON. */
  type: string;
  sensitive: boolean;
  writeOnly: boolean;
  nested?: (Block & { nesting: number }) | null;
}

/** The types, and the sensitive and write-only attributes, of a provider's resources, each decoded on first need. */
export class ResourceSchemas {
  readonly #decoded = new Map<Uint8Array, ResourceSchema>();
  #encoded: Record<string, Record<string, Uint8Array>> | undefined;

  constructor(private readonly answers: Answers) {}

  schemaOf(mode: string, type: string): ResourceSchema | undefined {
    this.#encoded ??= this.#decode('Schemas', this.answers.schema) as Record<string, Record<string, Uint8Array>>;
    const encoded = this.#encoded[mode]?.[type];
    if (!encoded) return undefined;
    const schema = this.#decoded.get(encoded) ?? ofBlock((this.#decode('Schema', encoded) as { block: Block }).block);
    this.#decoded.set(encoded, schema);
    return schema;
  }

  #decode(message: string, bytes: Uint8Array): unknown {
    return ROOTS[this.answers.protocol].lookupType(message).decode(bytes);
  }
}

/** The schemas of several providers, whether the gateway serves them or not. */
export function schemasOf(providers: readonly { provider: { address: string }; answers: Answers }[]): Schemas {
  const byAddress = new Map(providers.map(({ provider, answers }) => [provider.address, new ResourceSchemas(answers)]));
  return { schemaOf: ({ provider, mode, type }) => byAddress.get(provider)?.schemaOf(mode, type) };
}

function ofBlock({ attributes, blocks = [] }: Block): ResourceSchema {
  const members = [
    ...attributes.map((attribute) => ({ name: attribute.name, ...ofAttribute(attribute) })),
    ...blocks.map(({ name, block, nesting }) => ({ name, ...ofNested(block, nesting) })),
  ];
  const types = members.flatMap(({ name, type }): [string, Type][] => (type ? [[name, type]] : []));
  return {
    type: types.length === members.length ? ['object', Object.fromEntries(types)] : undefined,
    sensitive: members.flatMap(({ name, sensitive }) => sensitive.map((path) => [name, ...path])),
    writeOnly: attributes.filter(({ writeOnly }) => writeOnly).map(({ name }) => name),
  };
}

function ofAttribute({ type, sensitive, nested }: Attribute): Member {
  const schema = nested ? ofNested(nested, nested.nesting) : { type: JSON.parse(type) as Type, sensitive: [] };
  return sensitive ? { ...schema, sensitive: [[]] } : schema;
}

function ofNested(block: Block, nesting: number): Member {
  const element = ofBlock(block);
  const collection = COLLECTIONS[nesting];
  if (!collection) return element;
  return {
    type: element.type && !holdsDynamic(element.type) ? [collection, element.type] : undefined,
    sensitive: element.sensitive.map((path): MarkedPath => [EVERY_ELEMENT, ...path]),
  };
}
