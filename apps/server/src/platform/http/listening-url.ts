import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';

const LOOPBACK_FOR_WILDCARD: Record<string, string> = { '0.0.0.0': '127.0.0.1', '::': '::1' };

/** Remembered, since a server that is closing has no address but may still be answering. */
const urls = new WeakMap<Server, string>();

export function listeningUrl(server: Server): string {
  const url = urls.get(server) ?? urlOf(server.address() as AddressInfo);
  urls.set(server, url);
  return url;
}

function urlOf({ address, family, port }: AddressInfo): string {
  const host = LOOPBACK_FOR_WILDCARD[address] ?? address;
  return `http://${family === 'IPv6' ? `[${host}]` : host}:${port}`;
}
