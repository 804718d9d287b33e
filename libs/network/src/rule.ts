import { isIP } from 'node:net';
import { z } from 'zod';
import { LOOPBACK_RANGES } from './closed-ranges.js';

/** Addresses in CIDR notation, at one port or at all. */
export interface NetworkRule {
  range: string;
  port?: number;
}

const WITH_PORT = /^(?:\[([^\]]+)\]|([^:]+)):(\d+)$/;

/** Reads `ADDRESS[:PORT]`, where the address is an IP address, a CIDR range or `localhost`. Nothing if it is not that. */
export function parseRule(text: string): NetworkRule[] {
  const [, bracketed, plain, digits] = WITH_PORT.exec(text) ?? [];
  const port = digits === undefined ? undefined : Number(digits);
  if (port !== undefined && (port < 1 || port > 65_535)) return [];
  return rangesOf(bracketed ?? plain ?? text).map((range) => ({ range, port }));
}

function rangesOf(text: string): string[] {
  if (text === 'localhost') return LOOPBACK_RANGES;
  const [, address = '', prefix] = /^([^/%]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  const bits = { 4: 32, 6: 128 }[isIP(address)];
  return bits && Number(prefix ?? 0) <= bits ? [`${address}/${prefix ?? bits}`] : [];
}

const RuleText = z.string().refine((text) => parseRule(text).length > 0, {
  error: ({ input }) =>
    `${String(input)} is not ADDRESS[:PORT]. The address is an IP address, a range such as 10.0.0.0/8, or localhost`,
});

/** What an operator opens of the closed ranges, and closes besides. */
export const NetworkRules = z.object({
  allow: z.array(RuleText).default([]),
  deny: z.array(RuleText).default([]),
});
export type NetworkRules = z.infer<typeof NetworkRules>;

/** Closes one port on loopback. */
export function withoutPort({ allow, deny }: NetworkRules, port: number | undefined): NetworkRules {
  return { allow, deny: port === undefined ? deny : [...deny, `localhost:${port}`] };
}

/** For a developer's machine: loopback is open, but for the port of the database. */
export function withLoopback({ allow, deny }: NetworkRules, databasePort: number | undefined): NetworkRules {
  return withoutPort({ allow: [...allow, 'localhost'], deny }, databasePort);
}
