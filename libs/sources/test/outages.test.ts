import { strToU8, zipSync } from 'fflate';
import { afterEach, expect, it, vi } from 'vitest';
import { TransientError } from '#network';
import { fetchRemoteSource } from '#sources';
import { failureOf, serve, serveProxy, sourceAccess } from './support.js';

afterEach(() => vi.unstubAllEnvs());

const zip = zipSync({ 'main.tf': strToU8('') });
const get = (address: string, settings = {}) => fetchRemoteSource({ address }, sourceAccess(settings));

it.each<[string, Parameters<typeof serve>[0]]>([
  ['a 503', (_, response) => response.writeHead(503).end()],
  ['a 429', (_, response) => response.writeHead(429, { 'retry-after': '0' }).end()],
  ['a reset', (request) => request.socket.resetAndDestroy()],
  ['half a reply', (request, response) => response.write(zip.subarray(0, 9), () => request.socket.destroy())],
])('a download outlasts %s', async (_, fail) => {
  const { url, requests } = await serve((request, response) =>
    requests.length === 0 ? fail(request, response) : response.end(zip),
  );
  expect(await get(`${url}/a.zip`)).toMatchObject({ label: `${url}/a.zip` });
  expect(requests).toHaveLength(2);
});

it.each(['URL/a.zip', 'git::URL/a.git'])('%s is tried again after a 502, but not after a 404', async (address) => {
  const { url, requests } = await serve((_, response) => response.writeHead(requests.length === 0 ? 502 : 404).end());
  expect(await failureOf(get(address.replace('URL', url)))).not.toBeInstanceOf(TransientError);
  expect(requests).toHaveLength(2);
});

it('git goes through the proxy, and only to an open address', async () => {
  const { port, tunnels } = await serveProxy(403);
  const address = `git::https://0.0.0.0:${port}/a.git`;
  await expect(get(address)).rejects.toThrow('which is its own machine');
  expect(tunnels).toEqual([]);
  await expect(get(address, { allow: ['0.0.0.0'] })).rejects.toThrow('403');
  expect(tunnels).toEqual([`0.0.0.0:${port}`]);
});
