import { isIP, isIPv6 } from 'node:net';
import { createRedisBackend } from 'bullmq';
import { Redis } from 'ioredis';
import { messageOf } from '#errors';
import { type Link, STORE_TIMEOUT_MS, withTimeout } from './link.js';

/** The braces put every key in one slot of a cluster, as BullMQ's scripts need. */
const PREFIX = '{stackd}';

/**
 * In a cluster it connects to the one node that has the slot. If the slot moves, that node's next answer is an error,
 * and the link that replaces this one asks again.
 */
export async function openRedis(url: string): Promise<Link> {
  const named = new URL(url);
  const client = await connect(named, named).catch((error: unknown) => {
    const [, host, port] = /^MOVED \d+ (\S*):(\d+)$/.exec(messageOf(error)) ?? [];
    if (!port) throw error;
    const hostname = host && isIPv6(host) ? `[${host}]` : host || named.hostname;
    return connect(Object.assign(new URL(url), { hostname, port }), named);
  });
  // BullMQ's check would warn of any eviction policy, in plain text. Servers put back what is evicted.
  const options = { connection: client, prefix: PREFIX, skipVersionCheck: true };
  return { backend: createRedisBackend as Link['backend'], options, close: () => client.disconnect() };
}

async function connect(node: URL, named: URL): Promise<Redis> {
  // A cluster may give a node's address, while its certificate has the name in the operator's URL.
  const servername = [node, named].map(({ hostname }) => hostname).find((host) => !isIP(host.replace(/^\[|\]$/g, '')));
  const client = new Redis(node.href, {
    lazyConnect: true,
    retryStrategy: null,
    maxRetriesPerRequest: null,
    connectTimeout: STORE_TIMEOUT_MS,
    disconnectTimeout: 0,
    ...(node.protocol === 'rediss:' && { tls: { servername } }),
  });
  // `connect` only says that the connection closed; the reason comes as an event.
  let reason: unknown;
  client.on('error', (error) => (reason = error));
  try {
    await withTimeout(client.connect().then(() => client.exists(PREFIX)));
    return client;
  } catch (error) {
    client.disconnect();
    throw reason ?? error;
  }
}
