import { unzipSync } from 'fflate';
import protobuf from 'protobufjs';
import type { NamedValue } from '#contracts';
import { decodeDynamicValue } from './cty.js';
import { parseState, type State } from './state.js';

// The few fields that stackd needs of a private format. Both engines number them alike.
const PlanMessage = protobuf
  .parse(
    `syntax = "proto3";
    message Plan { uint32 version = 1; repeated Output outputs = 4; repeated bytes drift = 18; }
    message Output { string name = 1; Change change = 2; bool sensitive = 3; }
    message Change { uint32 action = 1; repeated DynamicValue values = 2; }
    message DynamicValue { bytes msgpack = 1; }`,
  )
  .root.lookupType('Plan');

interface DecodedPlan {
  version: number;
  outputs: { name: string; sensitive: boolean; change: { action: number; values: { msgpack: Uint8Array }[] } }[];
  drift: Uint8Array[];
}

const FORMAT_VERSION = 3;
const DELETE = 5;

export interface PlanFile {
  /** Every output of the root module that the plan keeps, with the type that `show -json` leaves out. */
  outputs: NamedValue[];
  drifted: boolean;
  /** The state as the plan refreshed it, still wrapped. */
  refreshedState(): State;
  /** The state as the providers upgraded it to their schemas, before they read anything. Still wrapped. */
  upgradedState(): State;
}

export function readPlanFile(archive: Uint8Array): PlanFile {
  const plan = PlanMessage.decode(member(archive, 'tfplan')) as unknown as DecodedPlan;
  if (plan.version !== FORMAT_VERSION) {
    throw new Error(`This engine writes plans in format ${plan.version}. Use an older engine, or upgrade stackd.`);
  }
  const outputs = plan.outputs.flatMap(({ name, sensitive, change }) => {
    const after = change.action === DELETE ? undefined : change.values.at(-1);
    return after ? [{ name, value: decodeDynamicValue(after.msgpack), sensitive }] : [];
  });
  return {
    outputs: outputs.sort((a, b) => (a.name < b.name ? -1 : 1)),
    drifted: plan.drift.length > 0,
    refreshedState: () => parseState(member(archive, 'tfstate').toString()),
    upgradedState: () => parseState(member(archive, 'tfstate-prev').toString()),
  };
}

function member(archive: Uint8Array, name: string): Buffer {
  const bytes = unzipSync(archive, { filter: (file) => file.name === name })[name];
  if (!bytes) throw new Error(`The engine's plan file has no "${name}". Use an older engine, or upgrade stackd.`);
  return Buffer.from(bytes);
}
