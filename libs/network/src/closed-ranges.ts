import { SocketAddress } from 'node:net';
import { networkInterfaces } from 'node:os';
import { readIfPresent } from './read-if-present.js';

export const LOOPBACK_RANGES = ['127.0.0.0/8', '::1/128'];

/** A connection to an unspecified address reaches the machine itself. */
const UNSPECIFIED_RANGES = ['0.0.0.0/8', '::/128'];

/** Most clouds' metadata services, and the credential agents of ECS and EKS, are in the first. */
export const LINK_LOCAL_RANGES = ['169.254.0.0/16', 'fe80::/10'];

/** The metadata and credential services that are not link-local. */
export const METADATA_RANGES = [
  'fd00:ec2::/32', // AWS
  '168.63.129.16/32', // Azure
  'fd20:ce::254/128', // Google Cloud
  '100.100.100.200/32', // Alibaba Cloud
  '192.0.0.192/32', // Oracle Cloud
  'fd00:c1::a9fe:a9fe/128', // Oracle Cloud
  'fd00:42::42/128', // Scaleway
  'fd00:a9fe:a9fe::1/128', // Akamai
  '100.96.0.96/32', // Volcano Engine
  '64:ff9b::a9fe:0/112', // 169.254.0.0/16 through NAT64
];

/** This machine, by any of its addresses as they are now. */
export function ownRanges(): string[] {
  const addresses = Object.values(networkInterfaces()).flatMap((assigned) => assigned ?? []);
  const single = addresses.map(({ address, family }) => `${address}/${family === 'IPv4' ? 32 : 128}`);
  return [...new Set([...LOOPBACK_RANGES, ...UNSPECIFIED_RANGES, ...single, ...kernelRanges()])];
}

/** Node leaves out local routes, and interfaces without a carrier, such as an idle docker0. Both still answer. */
function kernelRanges(): string[] {
  const ipv4 = readIfPresent('/proc/net/fib_trie').matchAll(/\|-- (\S+)\n(?: +\/.*\n)*? +\/(\d+) host LOCAL/g);
  const ipv6 = (readIfPresent('/proc/net/if_inet6').match(/^\w{32}/gm) ?? []).map(
    (hex) => new SocketAddress({ address: hex.replaceAll(/\w{4}(?!$)/g, '$&:'), family: 'ipv6' }),
  );
  return [
    ...[...ipv4].map(([, address, prefix]) => `${address}/${prefix}`),
    ...ipv6.map(({ address }) => `${address}/128`),
  ];
}
