import { unzipSync } from 'fflate';
import protobuf from 'protobufjs';

// What stackd needs of a private format. Both engines number these fields alike.
const PlanMessage = protobuf
  .parse(
    `syntax = "proto3";
    message Plan {
      uint32 version = 1; repeated Resource resources = 3; repeated Output outputs = 4;
      uint32 mode = 17; repeated Resource drift = 18;
    }
    message Resource {
      string deposed = 7; string provider = 8; Change change = 9; repeated Path replacePaths = 11;
      uint32 reason = 12; string address = 13; string previousAddress = 14;
    }
    message Output { string name = 1; Change change = 2; bool sensitive = 3; }
    message Change {
      uint32 action = 1; repeated Packed values = 2; repeated Path sensitiveBefore = 3;
      repeated Path sensitiveAfter = 4; Importing importing = 5;
    }
    message Importing { string id = 1; }
    message Path { repeated Step steps = 1; }
    message Step { string attribute = 1; Packed key = 2; }
    message Packed { bytes msgpack = 1; }`,
  )
  .root.lookupType('Plan');

export interface StoredPlan {
  version: number;
  mode: number;
  resources: StoredResource[];
  drift: StoredResource[];
  /** By name. */
  outputs: { name: string; sensitive: boolean; change: StoredChange }[];
}

export interface StoredResource {
  address: string;
  previousAddress: string;
  deposed: string;
  provider: string;
  reason: number;
  change: StoredChange;
  replacePaths: StoredPath[];
}

export interface StoredChange {
  action: number;
  values: { msgpack: Uint8Array }[];
  sensitiveBefore: StoredPath[];
  sensitiveAfter: StoredPath[];
  importing: { id: string } | null;
}

export interface StoredPath {
  steps: { attribute: string; key: { msgpack: Uint8Array } | null }[];
}

const FORMAT_VERSION = 3;

/** Two of the actions, by their numbers in the plan. */
export const [NO_OP, DELETE] = [0, 5];

/** The zip file that `plan -out` writes. */
export class PlanArchive {
  readonly plan: StoredPlan;
  #configuration: Buffer | undefined;

  constructor(private readonly zip: Uint8Array) {
    this.plan = PlanMessage.decode(this.member('tfplan')) as unknown as StoredPlan;
    const { version } = this.plan;
    if (version !== FORMAT_VERSION) {
      throw new Error(`This engine writes plans in format ${version}. Use an older engine, or upgrade stackd.`);
    }
    this.plan.outputs.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  member(name: string): Buffer {
    const bytes = unzipSync(this.zip, { filter: (file) => file.name === name })[name];
    if (!bytes) throw new Error(`The engine's plan file has no "${name}". Use an older engine, or upgrade stackd.`);
    return Buffer.from(bytes);
  }

  configurationMentions(word: string): boolean {
    this.#configuration ??= Buffer.concat(
      Object.values(unzipSync(this.zip, { filter: ({ name }) => name.startsWith('tfconfig/') })),
    );
    return this.#configuration.includes(word);
  }
}
