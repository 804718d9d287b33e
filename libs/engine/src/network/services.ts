import { lookup } from 'node:dns/promises';
import { LRUCache } from 'lru-cache';
import type { Endpoint } from './host.js';

const ADDRESS_TTL_MS = 10_000;

const DEFAULT_PORTS: Record<string, number> = { 'http:': 80, 'https:': 443 };
const SOCKS_PORT = 1080;

/** A stale answer is used while the next is fetched, so that a slow resolver holds up no job but the first. */
const addresses = new LRUCache<string, string[]>({
  max: 32,
  ttl: ADDRESS_TTL_MS,
  allowStale: true,
  fetchMethod: (name, stale) =>
    lookup(name, { all: true }).then(
      (found) => found.map(({ address }) => address),
      () => stale ?? [],
    ),
});

/** The proxies that jobs inherit. */
export function proxyUrls(): string[] {
  return Object.entries(process.env)
    .filter(([name]) => /^(https?|all)_proxy$/i.test(name))
    .map(([, value = '']) => (value.includes('://') ? value : `http://${value}`));
}

export async function endpointsOf(urls: readonly string[]): Promise<Endpoint[]> {
  const each = urls
    .filter((url) => URL.canParse(url))
    .map(async (url): Promise<Endpoint[]> => {
      const { protocol, hostname, port: given } = new URL(url);
      const name = hostname.replace(/^\[|\]$/g, '') || 'localhost';
      const port = Number(given) || (DEFAULT_PORTS[protocol] ?? SOCKS_PORT);
      return ((await addresses.fetch(name)) ?? []).map((address) => ({ address, port }));
    });
  return (await Promise.all(each)).flat();
}
