import ipaddr from 'ipaddr.js';
import {
  LINK_LOCAL_RANGES,
  LOOPBACK_RANGES,
  METADATA_RANGES,
  type NetworkRule,
  type NetworkRules,
  parseRule,
} from '#network';
import type { Endpoint, HostNetwork } from './host.js';

export type Protocol = 'tcp' | 'udp';

export interface Rule {
  range: [address: ipaddr.IPv4 | ipaddr.IPv6, prefix: number];
  /** Without it, the rule is for all traffic. */
  only?: { protocol: Protocol; port: number };
  isOpen: boolean;
  /** Of the rules that match, the one with the lowest decides. */
  rank: number;
}

export interface PolicySources {
  rules: NetworkRules;
  allowLoopback: boolean;
  host: HostNetwork;
  proxies: Endpoint[];
}

const DNS_PORT = 53;
const PREFIX_LENGTHS = 129;

/** In the order in which they win among rules that are equally narrow. */
const ORIGINS = ['allow', 'deny', 'service', 'loopback', 'default'] as const;
type Origin = (typeof ORIGINS)[number];

/** What is open and closed to jobs, by rank. What no rule matches is open. */
export function policyOf({ rules, allowLoopback, host, proxies }: PolicySources): Rule[] {
  const whole = (ranges: readonly string[]): NetworkRule[] => ranges.map((range) => ({ range }));
  const resolvers = host.resolvers.map((address) => ruleFor({ address, port: DNS_PORT }));
  return [
    ...expand('allow', rules.allow.flatMap(parseRule)),
    ...expand('deny', rules.deny.flatMap(parseRule)),
    ...expand('service', resolvers),
    ...expand('service', proxies.map(ruleFor), ['tcp']),
    ...expand('loopback', allowLoopback ? whole(LOOPBACK_RANGES) : []),
    ...expand('default', whole([...LINK_LOCAL_RANGES, ...METADATA_RANGES, ...host.ownRanges])),
  ].sort((a, b) => a.rank - b.rank);
}

export function isOpen(policy: readonly Rule[], protocol: Protocol, { address, port }: Endpoint): boolean {
  const rule = policy.find(
    ({ range, only }) => (!only || (only.protocol === protocol && only.port === port)) && contains(range, address),
  );
  return rule?.isOpen ?? true;
}

export function isLoopback(address: string): boolean {
  return ipaddr.parse(address).range() === 'loopback';
}

export function contains(range: Rule['range'], address: string): boolean {
  const parsed = ipaddr.parse(address);
  return parsed.kind() === range[0].kind() && parsed.match(range);
}

function expand(origin: Origin, rules: NetworkRule[], protocols: Protocol[] = ['tcp', 'udp']): Rule[] {
  const isOpen = origin === 'allow' || origin === 'service' || origin === 'loopback';
  return rules.flatMap(({ range: text, port }): Rule[] => {
    const range = ipaddr.parseCIDR(text);
    const rule = { range, isOpen, rank: rankOf(origin, range[1], port !== undefined) };
    return port === undefined ? [rule] : protocols.map((protocol) => ({ ...rule, only: { protocol, port } }));
  });
}

/** Rules with a port come first, then the operator's others, then the defaults. Within each, the longest prefix wins. */
function rankOf(origin: Origin, prefix: number, hasPort: boolean): number {
  const tier = hasPort ? 0 : { allow: 1, deny: 1, service: 1, loopback: 2, default: 3 }[origin];
  return ((tier + 1) * PREFIX_LENGTHS - prefix) * ORIGINS.length + ORIGINS.indexOf(origin);
}

function ruleFor({ address, port }: Endpoint): NetworkRule {
  const parsed = ipaddr.process(address.replace(/%.*/, ''));
  return { range: `${parsed.toString()}/${parsed.kind() === 'ipv4' ? 32 : 128}`, port };
}
