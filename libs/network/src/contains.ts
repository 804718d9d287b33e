import { BlockList, isIPv6 } from 'node:net';

/** An IPv4 range also holds its addresses in their IPv6 form, such as ::ffff:127.0.0.1. No range holds a name. */
export function contains(ranges: readonly string[], address: string): boolean {
  const familyOf = (each: string): 'ipv4' | 'ipv6' => (isIPv6(each) ? 'ipv6' : 'ipv4');
  const list = new BlockList();
  for (const [network = '', prefix] of ranges.map((range) => range.split('/')))
    list.addSubnet(network, Number(prefix), familyOf(network));
  return list.check(address.replace(/%.*/, ''), familyOf(address));
}
