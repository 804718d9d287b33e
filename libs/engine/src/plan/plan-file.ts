import type { NamedValue } from '#contracts';
import { hasUnknown, typeOf, type Value } from '#hcl';
import { parseState, type State } from '../state.js';
import { DELETE, PlanArchive } from './archive.js';
import { decodeValue } from './cty.js';

export interface PlanFile {
  archive: PlanArchive;
  /** Every output of the root module that the plan keeps, with the type that `show -json` leaves out. */
  outputs: NamedValue[];
  drifted: boolean;
  /** The state as the plan refreshed it, still wrapped. */
  refreshedState(): State;
  /** The state as the providers upgraded it to their schemas, before they read anything. Still wrapped. */
  upgradedState(): State;
}

export function readPlanFile(zip: Uint8Array): PlanFile {
  const archive = new PlanArchive(zip);
  const outputs = archive.plan.outputs.flatMap(({ name, sensitive, change }) => {
    const after = change.action === DELETE ? undefined : change.values.at(-1);
    return after ? [{ name, value: withUnknownSets(decodeValue(after.msgpack, 'dynamic')), sensitive }] : [];
  });
  return {
    archive,
    outputs,
    drifted: archive.plan.drift.length > 0,
    refreshedState: () => parseState(archive.member('tfstate').toString()),
    upgradedState: () => parseState(archive.member('tfstate-prev').toString()),
  };
}

/** An unknown element may turn out equal to another, so not even the size of such a set is known. */
function withUnknownSets(value: Value): Value {
  if (value.kind === 'set') return hasUnknown(value) ? { kind: 'unknown', type: typeOf(value) } : value;
  if ('items' in value) return { ...value, items: value.items.map(withUnknownSets) };
  if (!('entries' in value)) return value;
  return { ...value, entries: value.entries.map(([key, item]) => [key, withUnknownSets(item)]) };
}
