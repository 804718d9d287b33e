import type { State } from '#tfstate';
import { objectsWithDeposed } from '../forget.js';

/** Bubblewrap takes 9,000 arguments, and macOS 1 MiB of them. */
const MAX_TARGETS = 4000;
const MAX_BYTES = 512 * 1024;
/** For the flag, the generated module's name, and the pointer to each argument. */
const BYTES_PER_TARGET = 40;

const LAST_KEY = /\[(?:\d+|"(?:[^"\\]|\\.)*")\]$/;

export interface WantedInstance {
  address: string;
  movedFrom?: string;
  changes: boolean;
  /** Another instance of its resource has to stay out of the plan. */
  isSingledOut: boolean;
}

/**
 * The addresses to plan: whole resources where possible. What does not fit on a command line is left out, the
 * unchanged resources first, and never only some instances of a resource that others may read.
 */
export function targetsFor(instances: readonly WantedInstance[]): string[] {
  const rank = (group: WantedInstance[]): number =>
    group.some(({ movedFrom }) => movedFrom) ? 0 : group.some(({ changes }) => changes) ? 1 : 2;
  const nameOf = (address: string, { isSingledOut }: WantedInstance): string =>
    isSingledOut ? address : address.replace(LAST_KEY, '');
  const byName = new Map<string, WantedInstance[]>();
  for (const instance of instances) {
    const name = nameOf(instance.address, instance);
    const group = byName.get(name) ?? [];
    group.push(instance);
    byName.set(name, group);
  }
  const groups = [...byName]
    .map(([name, group]) => ({ name, group, rank: rank(group) }))
    .sort((a, b) => a.rank - b.rank);

  const targets = new Set<string>();
  let bytes = 0;
  for (const { name, group } of groups) {
    // The engines want both ends of a move.
    const origins = group.flatMap((each) => (each.movedFrom ? [nameOf(each.movedFrom, each)] : []));
    const added = [...new Set([name, ...origins])];
    bytes += added.reduce((sum, target) => sum + Buffer.byteLength(target) + BYTES_PER_TARGET, 0);
    if (bytes > MAX_BYTES || targets.size + added.length > MAX_TARGETS) break;
    for (const target of added) targets.add(target);
  }
  return [...targets];
}

/** Every resource of a plain state, or none if they do not all fit on a command line. */
export function targetsOfState(state: State | undefined): string[] {
  const addresses = objectsWithDeposed(state).map(({ address }) => address);
  const targets = targetsFor(addresses.map((address) => ({ address, changes: false, isSingledOut: false })));
  const named = new Set(targets);
  return addresses.every((address) => named.has(address.replace(LAST_KEY, ''))) ? targets : [];
}
