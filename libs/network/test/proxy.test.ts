import dns from 'node:dns/promises';
import { syncBuiltinESMExports } from 'node:module';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { failureOf, serve, serveProxy } from '../../sources/test/support.js';
import { AddressPolicy, fetchFailure, proxyFor, TransientError } from '../src/index.js';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  syncBuiltinESMExports();
});

describe('the choice of a proxy', () => {
  it.each([
    ['https://a.example', '', true],
    ['https://a.example', '*', false],
    ['https://a.example', 'b.example, A.example', false],
    ['https://x.a.example', 'a.example', false],
    ['https://xa.example', 'a.example', true],
    ['https://x.a.example', '*.a.example', false],
    ['https://a.example', '.a.example', true],
    ['https://a.example', 'a.example:443', false],
    ['https://a.example:8443', 'a.example:443', true],
    ['https://10.1.2.3', '10.0.0.0/8', false],
    ['https://a.example', '10.0.0.0/8', true],
    ['https://[2001:db8::1]', '2001:db8::1', false],
    ['https://localhost:7420', '', false],
    ['https://127.0.0.1:7420', '', false],
    ['https://[::1]', '', false],
    ['http://a.example', '', false],
  ])('for %s with NO_PROXY="%s" is %s', (url, no_proxy, isProxied) => {
    const proxy = proxyFor(new URL(url), { HTTPS_PROXY: 'proxy.example:3128', no_proxy });
    expect(proxy?.href).toBe(isProxied ? 'http://proxy.example:3128/' : undefined);
  });

  it('refuses another kind of proxy, without quoting it', () => {
    expect(() => proxyFor(new URL('http://a.example'), { http_proxy: 'socks5://me:sesame@proxy.example' })).toThrow(
      /^HTTP_PROXY must be an http:\/\/ or https:\/\/ URL$/,
    );
  });
});

describe('behind a proxy', () => {
  const get = (url: string, allow: string[] = []) => new AddressPolicy({ allow, deny: [] }).fetch(url, {});

  function resolveTo(...addresses: string[]) {
    const lookup = vi.spyOn(dns, 'lookup');
    if (addresses.length === 0) lookup.mockRejectedValue(Object.assign(new Error('Unknown'), { code: 'ENOTFOUND' }));
    else lookup.mockResolvedValue(addresses.map((address) => ({ address, family: 4 })) as never);
    syncBuiltinESMExports();
  }

  it('a name that only the proxy knows is asked for, although the proxy is at a closed address', async () => {
    const proxy = await serve((_, response) => response.end('found'));
    vi.stubEnv('HTTP_PROXY', `http://me:se%2Fsame@${proxy.host}`);
    resolveTo();
    expect(await (await get('http://hooks.invalid/a?b')).text()).toBe('found');
    expect(proxy.requests).toMatchObject([
      { url: 'http://hooks.invalid/a?b', headers: { 'proxy-authorization': `Basic ${btoa('me:se/same')}` } },
    ]);
  });

  it.each([
    ['hooks.invalid', ['203.0.113.9', '127.0.0.1']],
    ['0.0.0.0', []],
  ])('%s is refused if it has any closed address', async (host, addresses) => {
    const proxy = await serveProxy(403);
    resolveTo(...addresses);
    const error = await failureOf(get(`https://${host}:${proxy.port}`));
    expect(fetchFailure(error, host).message).toContain('which is its own machine');
    expect(proxy.tunnels).toEqual([]);
  });

  it.each([
    [407, 'answered with status 407', false],
    [503, 'answered with status 503', true],
    ['hang up', 'by way of the proxy', true],
  ] as const)('an answer of %s names the proxy', async (answer, reason, isTransient) => {
    const proxy = await serveProxy(answer);
    const failure = fetchFailure(await failureOf(get(`https://0.0.0.0:${proxy.port}`, ['0.0.0.0'])), 'it');
    expect(failure.message).toContain(reason);
    expect([failure instanceof TransientError, proxy.tunnels.length]).toEqual([isTransient, 1]);
  });
});
