import protobuf from 'protobufjs';
import { EVERY_ELEMENT, type MarkedPath, type ResourceSchema } from '#engine';
import { holdsDynamic, type Type } from '#hcl';
import type { Answers } from './schema.js';

const rootFor = (nested: string): protobuf.Root =>
  protobuf.parse(
    `syntax = "proto3";
    message Schemas { map<string, bytes> managed = 2; map<string, bytes> data = 3; }
    message Schema { Block block = 2; }
    message Block { repeated Attribute attributes = 2; repeated NestedBlock blocks = 3; }
    message Attribute { string name = 1; string type = 2; bool sensitive = 7; ${nested} }
    message NestedBlock { string name = 1; Block block = 2; uint32 nesting = 3; }
    message NestedAttributes { repeated Attribute attributes = 1; uint32 nesting = 3; }`,
  ).root;

/** Protocol 5 has no nested attributes, and uses their field for something else. */
const ROOTS = { 5: rootFor(''), 6: rootFor('NestedAttributes nested = 10;') };

/** By nesting mode. In the other modes there is a single object. */
const COLLECTIONS: Record<number, 'list' | 'set' | 'map'> = { 2: 'list', 3: 'set', 4: 'map' };

interface Block {
  attributes: Attribute[];
  blocks?: { name: string; block: Block; nesting: number }[];
}

interface Attribute {
  name: string;
  /** As JSON. */
  type: string;
  sensitive: boolean;
  nested?: (Block & { nesting: number }) | null;
}

/** The types and sensitive attributes of a provider's resources, each decoded on first need. */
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

function ofBlock({ attributes, blocks = [] }: Block): ResourceSchema {
  const members = [
    ...attributes.map((attribute) => ({ name: attribute.name, ...ofAttribute(attribute) })),
    ...blocks.map(({ name, block, nesting }) => ({ name, ...ofNested(block, nesting) })),
  ];
  return {
    type: ['object', Object.fromEntries(members.map(({ name, type }) => [name, type]))],
    sensitive: members.flatMap(({ name, sensitive }) => sensitive.map((path) => [name, ...path])),
  };
}

function ofAttribute({ type, sensitive, nested }: Attribute): ResourceSchema {
  const schema = nested ? ofNested(nested, nested.nesting) : { type: JSON.parse(type) as Type, sensitive: [] };
  return sensitive ? { ...schema, sensitive: [[]] } : schema;
}

function ofNested(block: Block, nesting: number): ResourceSchema {
  const element = ofBlock(block);
  const collection = COLLECTIONS[nesting];
  if (!collection) return element;
  // The engine then stores the collection in another form, since its elements may differ in type.
  if (holdsDynamic(element.type)) throw new Error('A collection in the schema has elements of no fixed type.');
  return {
    type: [collection, element.type],
    sensitive: element.sensitive.map((path): MarkedPath => [EVERY_ELEMENT, ...path]),
  };
}
