import { describe, expect, it, vi } from 'vitest';
import { fetchRemoteSource } from '../src/index.js';
import { failureOf, serve, sourceAccess } from './support.js';

const refusalOf = async (address: string, access: ReturnType<typeof sourceAccess>) =>
  (await failureOf(fetchRemoteSource({ address }, access))).message;

describe('a source at a closed address', () => {
  it.each([
    'http://127.0.0.1:PORT/module.zip',
    'http://localhost:PORT/module.zip',
    'http://0x7f.1:PORT/module.zip',
    'https://[::ffff:127.0.0.1]:PORT/module.zip',
    'localhost:PORT/acme/network/aws',
    'git::http://127.0.0.1:PORT/network.git',
    'git::https://localhost:PORT/network.git',
    'git::ssh://git@localhost:PORT/network.git',
  ])('is refused with the way to open it: %s', async (address) => {
    const { host, requests } = await serve((_, response) => response.end());
    const port = host.split(':')[1]!;
    const access = sourceAccess({ allow: [], credentials: { [`localhost:${port}`]: { sshKeyFile: 'key' } } });
    expect(await refusalOf(address.replace('PORT', port), access)).toMatch(
      new RegExp(`which is its own machine. An operator can open it with --allow-network \\S+:${port}.$`),
    );
    expect(requests).toEqual([]);
  });

  it.each(['URL/module.zip', 'git::URL/network.git'])('is not reached by a redirect: %s', async (address) => {
    const closed = await serve((_, response) => response.end());
    const open = await serve(({ url }, response) => response.writeHead(302, { location: closed.url + url }).end());
    const refusal = await refusalOf(address.replace('URL', open.url), sourceAccess({ allow: [open.host] }));
    expect(refusal).toContain(`--allow-network ${closed.host}`);
    expect(open.requests).not.toEqual([]);
    expect(closed.requests).toEqual([]);
  });

  it('is not reached by a second lookup: git connects to the address that was checked', async () => {
    const { host, requests } = await serve((_, response) => response.writeHead(404).end());
    const access = sourceAccess();
    // Left to itself, git would find this server by its name.
    vi.spyOn(access.addresses, 'resolve').mockResolvedValue([{ address: '127.0.0.2', family: 4 }]);
    const refusal = await refusalOf(`git::http://${host.replace('127.0.0.1', 'localhost')}/network.git`, access);
    expect(refusal).toMatch(/Failed to connect/);
    expect(requests).toEqual([]);
  });
});
