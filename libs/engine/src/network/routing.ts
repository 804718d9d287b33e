import { LOOPBACK_RANGES } from '#network';
import type { Rule } from './policy.js';

export type Family = 'ipv4' | 'ipv6';

/** Not the worker's own addresses, as pasta would choose: `--allow-network` could then not open those. */
export const JOB_ADDRESSES = {
  // RFC 7335 reserves this range for use within one host.
  ipv4: { range: '192.0.0.0/29', address: '192.0.0.2', gateway: '192.0.0.1' },
  ipv6: { range: 'fd73:7461:636b::/64', address: 'fd73:7461:636b::2', gateway: 'fe80::1' },
};

/** Never sent to pasta, whatever is allowed. Some versions would take them to the worker's loopback. */
const NEVER_ROUTED = [...LOOPBACK_RANGES, '0.0.0.0/8', '::/128', '::ffff:0:0/96'];

const SINK_TABLE = 100;

/** Their names need /etc/protocols, which slim images lack. */
const PROTOCOL_NUMBERS = { tcp: 6, udp: 17 };

/** The lines for `ip -batch` that enforce a policy. Their order does not matter, so more can be added later. */
export function routingOf(policy: readonly Rule[], family: Family, tap: string): string[] {
  // When an IPv4 lookup fails for a socket that is bound to a device, the kernel sends the packet there anyway. So that
  // lookup must succeed, with a route that keeps the packet in the namespace.
  const close = (selector: string, rank: number): string[] => [
    ...(family === 'ipv4' ? [`rule add pref ${2 * rank + 1} ${selector} oif ${tap} lookup ${SINK_TABLE}`] : []),
    `rule add pref ${2 * rank + 2} ${selector} prohibit`,
  ];
  const neverRouted = NEVER_ROUTED.filter((range) => range.includes(':') === (family === 'ipv6'));
  const lines = [
    ...(family === 'ipv4' ? [`route add local default dev ${tap} table ${SINK_TABLE}`] : []),
    ...[...neverRouted, JOB_ADDRESSES[family].range].flatMap((range) => close(`to ${range}`, 0)),
    ...policy
      .filter(({ range }) => range[0].kind() === family)
      .flatMap(({ range: [address, prefix], only, isOpen, rank }) => {
        const ports = only ? ` ipproto ${PROTOCOL_NUMBERS[only.protocol]} dport ${only.port}` : '';
        const selector = `to ${address.toString()}/${prefix}${ports}`;
        return isOpen ? [`rule add pref ${2 * rank + 1} ${selector} lookup main`] : close(selector, rank);
      }),
  ];
  return [...new Set(lines)];
}
