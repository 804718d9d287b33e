import type { Endpoint } from './host.js';
import { readListeners } from './listeners.js';
import { contains, isLoopback, isOpen, type Protocol, type Rule } from './policy.js';

/** A port on the job's loopback that leads to the same port on the worker's. */
export interface Forward extends Endpoint {
  protocol: Protocol;
}

export const LOCALHOST = ['127.0.0.1', '::1'];
const WILDCARDS = ['0.0.0.0', '::'];

/** Each forward takes a socket, so a rule without a port stands for the TCP ports on which something listens now. */
export function forwardsOf(policy: readonly Rule[]): Forward[] {
  const opening = policy.filter((rule) => rule.isOpen);
  const ports = opening.flatMap(({ range, only }) =>
    only ? loopbackIn(range).map((address) => ({ address, ...only })) : [],
  );
  const addresses = opening.flatMap(({ range, only }) => (only ? [] : loopbackIn(range)));
  const listening = (addresses.length > 0 ? readListeners() : []).flatMap(({ address: bound, port }) =>
    reachableAt(bound, addresses).map((address): Forward => ({ address, protocol: 'tcp', port })),
  );
  const distinct = new Map([...ports, ...listening].map((forward) => [keyOf(forward), forward]));
  return [...distinct.values()].filter((forward) => isOpen(policy, forward.protocol, forward));
}

export function keyOf({ protocol, address, port }: Forward): string {
  return `${protocol} ${address} ${port}`;
}

/** A range of many addresses stands for localhost alone. */
function loopbackIn(range: Rule['range']): string[] {
  const [address, prefix] = range;
  if (prefix === address.toByteArray().length * 8) return [address.toString()].filter(isLoopback);
  return LOCALHOST.filter((each) => contains(range, each));
}

function reachableAt(bound: string, addresses: string[]): string[] {
  if (WILDCARDS.includes(bound)) return addresses;
  // So that pasta can take the port, which it forwards on both or on neither.
  if (LOCALHOST.includes(bound)) return LOCALHOST;
  return isLoopback(bound) ? [bound] : [];
}
