import { isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import ipaddr from 'ipaddr.js';
import { ownRanges, readIfPresent } from '#network';

/** The worker's own network, at one moment. */
export interface HostNetwork {
  ownRanges: string[];
  resolvers: string[];
  hasIpv6: boolean;
  /** The interface on which pasta looks for link-local IPv6 addresses. */
  link: string | undefined;
}

export interface Endpoint {
  address: string;
  port: number;
}

export function readHostNetwork(): HostNetwork {
  const nameservers = [...readIfPresent('/etc/resolv.conf').matchAll(/^nameserver\s+([\da-f.:]+)(?:%(\S+))?/gim)];
  const resolvers = nameservers.map(([, address = '']) => address).filter(isIP);
  const interfaces = Object.entries(networkInterfaces());
  const links = interfaces.filter(([, assigned]) => assigned?.some(({ scopeid }) => scopeid)).map(([name]) => name);
  return {
    ownRanges: ownRanges(),
    // Resolvers fall back on this machine when the file names no server.
    resolvers: resolvers.length > 0 ? resolvers : ['127.0.0.1'],
    hasIpv6: interfaces.some(([, assigned]) => assigned?.some(({ family }) => family === 'IPv6')),
    link: links.find((name) => nameservers.some(([, , zone]) => zone === name)) ?? links[0],
  };
}

export function addressOf(bytes: Buffer): string {
  return ipaddr.process(ipaddr.fromByteArray([...bytes]).toString()).toString();
}
