import { unzipSync } from 'fflate';
import protobuf from 'protobufjs';

// A private format, whose fields both engines number alike. The unused ones are declared too, since they are
// known to add nothing to what an apply does, while any other field may.
const PlanMessage = protobuf
  .parse(
    `syntax = "proto3";
    message Plan {
      uint32 version = 1; repeated Resource resources = 3; repeated Output outputs = 4;
      uint32 mode = 17; repeated Resource drift = 18; repeated bytes invocations = 30;
      // unused
      bytes variables = 2; bytes targets = 5; bytes backend = 13; bytes engineVersion = 14;
      bytes relevantAttributes = 15; bytes forcedReplacements = 16; bytes checks = 19; bool errored = 20;
      bytes timestamp = 21; bytes functionResultsOrEphemeralVariables = 22; bool applyable = 25; bool complete = 26;
      bytes applyTimeVariables = 28;
    }
    message Resource {
      string deposed = 7; string provider = 8; Change change = 9; repeated Path replacePaths = 11;
      uint32 reason = 12; string address = 13; string previousAddress = 14;
      // unused
      bytes private = 10;
    }
    message Output { string name = 1; Change change = 2; bool sensitive = 3; }
    message Change {
      uint32 action = 1; repeated Packed values = 2; repeated Path sensitiveBefore = 3;
      repeated Path sensitiveAfter = 4; Importing importing = 5;
      // unused
      bytes generatedConfig = 6; bytes identityBefore = 7; bytes identityAfter = 8;
    }
    message Importing {
      string id = 1;
      // unused
      bool unknown = 2; bytes identity = 3;
    }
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
  invocations: Uint8Array[];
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
const KNOWN_MEMBER = /^(tfplan|tfstate|tfstate-prev|\.terraform\.lock\.hcl|tfconfig\/.*)$/s;
/** Room for two states of the largest size that a server takes. */
const MAX_UNPACKED_MIB = 512;

/** Some of the actions, by their numbers in the plan. */
export const [NO_OP, DELETE, DELETE_THEN_CREATE, CREATE_THEN_DELETE, FORGET] = [0, 5, 6, 7, 8];

/** The zip file that `plan -out` writes. */
export class PlanArchive {
  readonly plan: StoredPlan;
  /** The members and fields that this file does not know. */
  readonly unrecognized: string[];
  #configuration: [name: string, content: Buffer][] | undefined;

  constructor(private readonly zip: Uint8Array) {
    const members = checkedMembers(zip);
    const reader = protobuf.Reader.create(this.member('tfplan'));
    reader.discardUnknown = false;
    const message = PlanMessage.decode(reader);
    this.plan = message as unknown as StoredPlan;
    const { version } = this.plan;
    if (version !== FORMAT_VERSION) {
      throw new Error(`This engine writes plans in format ${version}. Use an older engine, or upgrade stackd.`);
    }
    this.plan.outputs.sort((a, b) => (a.name < b.name ? -1 : 1));
    this.unrecognized = [
      ...members.filter((name) => !KNOWN_MEMBER.test(name)).map((name) => `"${name}" in the plan file`),
      ...new Set(unknownFields(message)),
    ];
  }

  member(name: string): Buffer {
    const [found] = this.#members((each) => each === name);
    if (!found) throw new Error(`The engine's plan file has no "${name}". Use an older engine, or upgrade stackd.`);
    return found[1];
  }

  /** The files of every module, which the apply takes from here and not from the disk. */
  get configuration(): [name: string, content: Buffer][] {
    return (this.#configuration ??= this.#members((name) => name.startsWith('tfconfig/')));
  }

  configurationMentions(word: string): boolean {
    return this.configuration.some(([, content]) => content.includes(word));
  }

  #members(isWanted: (name: string) => boolean): [name: string, content: Buffer][] {
    return Object.entries(unzipSync(this.zip, { filter: ({ name }) => isWanted(name) })).map(([name, bytes]) => [
      name,
      Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length),
    ]);
  }
}

/** Their names, from the zip file's index alone. */
function checkedMembers(zip: Uint8Array): string[] {
  const names: string[] = [];
  let total = 0;
  unzipSync(zip, {
    filter: ({ name, originalSize }) => {
      if ((total += originalSize) > MAX_UNPACKED_MIB * 2 ** 20) {
        throw new Error(
          `With "${name}", the engine's plan file unpacks to more than ${MAX_UNPACKED_MIB} MiB. Split the component.`,
        );
      }
      names.push(name);
      return false;
    },
  });
  return names;
}

function* unknownFields(value: unknown): Generator<string> {
  if (Array.isArray(value)) {
    for (const item of value) yield* unknownFields(item);
  } else if (value instanceof protobuf.Message) {
    for (const raw of (value as { $unknowns?: Uint8Array[] }).$unknowns ?? []) {
      yield `field ${protobuf.Reader.create(raw).uint32() >>> 3} of "${value.$type.name}" in the plan file`;
    }
    yield* unknownFields(Object.values(value));
  }
}
