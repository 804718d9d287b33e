import protobuf from 'protobufjs';
import type { Protocol } from './protocol.js';

/** A provider's answers to the schema calls, as it sent them. */
export interface Answers {
  protocol: Protocol;
  schema: Uint8Array;
  /** Absent if the provider does not know that call. */
  identities?: Uint8Array;
}

/** The fields that are maps by type name: resources, data sources, ephemeral resources, lists and actions. */
const SCHEMA_MAPS = [2, 3, 8, 9, 11];
const IDENTITY_MAPS = [1];

// The few other fields that the gateway reads. Both protocols number them alike.
const { root } = protobuf.parse(
  `syntax = "proto3";
  message Schema { repeated bytes diagnostics = 4; Capabilities capabilities = 6; }
  message Capabilities { bool schemaCallOptional = 2; }
  message Identities { repeated bytes diagnostics = 2; }
  message Entry { string key = 1; }`,
);

interface Decoded {
  diagnostics: unknown[];
  capabilities?: { schemaCallOptional: boolean };
  key: string;
}

interface Field {
  /** Set for an entry of a map by type name. */
  type?: string;
  bytes: Uint8Array;
}

/** A provider's schema, taken apart just far enough to leave types out. Fields that it does not know stay. */
export class ProviderSchema {
  readonly protocol: Protocol;
  /** Whether the provider reported no diagnostics, so that the answers can be cached. */
  readonly isClean: boolean;
  /** Whether the provider works without having been asked for its schema. */
  readonly mayBeServed: boolean;
  readonly types: ReadonlySet<string>;
  readonly #schema: Field[];
  readonly #identities: Field[] | undefined;

  constructor({ protocol, schema, identities }: Answers) {
    const { diagnostics, capabilities } = decode('Schema', schema);
    this.protocol = protocol;
    this.isClean = diagnostics.length + (identities ? decode('Identities', identities).diagnostics.length : 0) === 0;
    this.mayBeServed = this.isClean && capabilities?.schemaCallOptional === true;
    this.#schema = fieldsOf(schema, SCHEMA_MAPS);
    this.#identities = identities && fieldsOf(identities, IDENTITY_MAPS);
    this.types = new Set(this.#schema.flatMap(({ type }) => type ?? []));
  }

  cutTo(types: ReadonlySet<string>): Answers {
    const cut = (fields: Field[]): Buffer =>
      Buffer.concat(fields.filter(({ type }) => type === undefined || types.has(type)).map(({ bytes }) => bytes));
    return {
      protocol: this.protocol,
      schema: cut(this.#schema),
      identities: this.#identities && cut(this.#identities),
    };
  }
}

function fieldsOf(message: Uint8Array, maps: number[]): Field[] {
  const reader = protobuf.Reader.create(message);
  const fields: Field[] = [];
  while (reader.pos < reader.len) {
    const start = reader.pos;
    const tag = reader.uint32();
    const type = maps.includes(tag >>> 3) ? decode('Entry', reader.bytes()).key : void reader.skipType(tag & 7);
    fields.push({ type, bytes: message.subarray(start, reader.pos) });
  }
  return fields;
}

function decode(type: string, message: Uint8Array): Decoded {
  return root.lookupType(type).decode(message) as unknown as Decoded;
}
