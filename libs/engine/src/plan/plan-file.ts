import type { NamedValue, PlanView, ResourceChange } from '#contracts';
import { hasUnknown, typeOf, type Value } from '#hcl';
import { parseState, type State } from '#tfstate';
import { lostInRefresh } from '../forget.js';
import { DELETE, PlanArchive } from './archive.js';
import { decodeValue } from './cty.js';
import type { JsonPlan } from './plan-json.js';
import { provisionersOf } from './provisioners.js';
import { unrecognizedIn } from './unrecognized.js';

export interface PlanFile {
  archive: PlanArchive;
  /** Every output of the root module that the plan keeps, with the type that `show -json` leaves out. */
  outputs: NamedValue[];
  drifted: boolean;
  /** The state as the plan refreshed it, still wrapped. */
  refreshedState(): State;
  /** The state as the providers upgraded it to their schemas, before they read anything. Still wrapped. */
  upgradedState(): State;
  /** The objects of the stored, plain state that are missing from the refreshed one. */
  lostFrom(stored: State): ResourceChange[];
  /** What the apply runs, or may run, that the engine's JSON plan does not list. */
  unlistedWork(json: JsonPlan): Required<Pick<PlanView, 'provisioners' | 'unrecognized'>>;
}

export function readPlanFile(zip: Uint8Array): PlanFile {
  const archive = new PlanArchive(zip);
  const outputs = archive.plan.outputs.flatMap(({ name, sensitive, change }) => {
    const after = change.action === DELETE ? undefined : change.values.at(-1);
    return after ? [{ name, value: withUnknownSets(decodeValue(after.msgpack, 'dynamic')), sensitive }] : [];
  });
  let refreshed: State | undefined;
  const refreshedState = (): State => (refreshed ??= parseState(archive.member('tfstate').toString()));
  const upgradedState = (): State => parseState(archive.member('tfstate-prev').toString());
  return {
    archive,
    outputs,
    drifted: archive.plan.drift.length > 0,
    refreshedState,
    upgradedState,
    lostFrom(stored) {
      // A move looks like a loss, except from the plan's own earlier state. That is slow to parse, and seldom needed.
      const mayHaveLost = lostInRefresh(stored, refreshedState()).length > 0;
      return mayHaveLost ? lostInRefresh(upgradedState(), refreshedState()) : [];
    },
    unlistedWork(json) {
      const { provisioners, unreadable } = provisionersOf(archive, json, refreshedState());
      const files = unreadable.map((filename) => `the provisioners of ${filename}`);
      return { provisioners, unrecognized: [...unrecognizedIn(archive, json), ...files] };
    },
  };
}

/** An unknown element may turn out equal to another, so not even the size of such a set is known. */
function withUnknownSets(value: Value): Value {
  if (value.kind === 'set') return hasUnknown(value) ? { kind: 'unknown', type: typeOf(value) } : value;
  if ('items' in value) return { ...value, items: value.items.map(withUnknownSets) };
  if (!('entries' in value)) return value;
  return { ...value, entries: value.entries.map(([key, item]) => [key, withUnknownSets(item)]) };
}
