import { isDeepStrictEqual } from 'node:util';
import { managedResources, parseState } from '#tfstate';
import type { Transaction } from '../../platform/index.js';
import { type Push, skimOrRefuse, type StateStore } from './state-store.js';

type PushCheck = { objection: string; serial?: never } | { objection?: never; serial: number };

/** Holds a push against the stored state, as `terraform state push` does, and gives the serial to store it under. */
export async function checkPush(
  tx: Transaction,
  states: StateStore,
  deploymentId: string,
  { component, state, force }: Push,
): Promise<PushCheck> {
  const { lineage, serial } = skimOrRefuse(state);
  const instance = await tx.componentInstance.findFirst({ where: { deploymentId, address: component } });
  const head = instance && (await states.head(tx, instance));
  if (!head) return { serial };

  const next = { serial: Math.max(serial, head.serial + 1) };
  if (force || (head.lineage !== lineage && head.resources === 0)) return next;
  const wayOut = 'To replace it all the same, use --force. It stays in the history.';
  if (head.lineage !== lineage) {
    return {
      objection: `The stored state of ${component} has lineage ${head.lineage}, and this one has ${lineage}, so they record different resources. ${wayOut}`,
    };
  }
  if (serial > head.serial || (serial === head.serial && sameResources(state, await states.read(tx, head.id))))
    return next;
  const relation =
    serial < head.serial
      ? `is newer: it has serial ${head.serial}, and this one has ${serial}`
      : `also has serial ${serial}, but differs from this one`;
  return { objection: `The stored state of ${component} ${relation}. ${wayOut}` };
}

function sameResources(a: string, b: string): boolean {
  return isDeepStrictEqual(managedResources(parseState(a)), managedResources(parseState(b)));
}
