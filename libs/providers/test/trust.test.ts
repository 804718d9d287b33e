import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { AddressPolicy } from '#network';
import { serve, serveRoutes } from '../../sources/test/support.js';
import { ProviderStore, ProviderTrustError } from '#providers';
import {
  failureOf,
  folderWith,
  lockOf,
  needs,
  OPENTOFU,
  registries,
  registryRoutes,
  TERRAFORM,
  widget,
  writeFiles,
} from './support.js';

const [v1, v2, other] = [widget('1.0.0'), widget('2.0.0'), widget('1.0.0', 'another build')];

async function setUp({ mirror: files = {}, terraform = [] as any[], opentofu = [] as any[], operator = '' } = {}) {
  const { registryHosts, requests, downloads } = await registries(terraform, opentofu);
  const mirror = folderWith(files);
  const operatorLockFile = path.join(folderWith({ lock: operator }), 'lock');
  const store = new ProviderStore({ directory: folderWith(), mirror, operatorLockFile, registryHosts });
  const provide = async (request = {}) =>
    (await store.provide({ engine: 'terraform', requirements: needs(), ...request }))[0]!;
  return { store, provide, mirror, requests, downloads };
}

it('refuses every provider that nothing vouches for, without asking a registry', async () => {
  const { provide, requests } = await setUp({ terraform: [v1] });
  const error = await failureOf(provide({ requirements: [...needs(), { source: 'acme/gadget', constraints: [] }] }));
  expect(error).toBeInstanceOf(ProviderTrustError);
  expect(error.diagnostics).toMatchObject(
    ['widget', 'gadget'].map((type) => ({ detail: expect.stringMatching(`acme/${type}.*stackd lock`) })),
  );
  expect(requests()).toEqual([]);
});

it('takes the newest mirrored version that fits, in either layout and under either host', async () => {
  const { provide } = await setUp({ mirror: { ...v1.packed(), ...v2.unpacked() } });
  expect(await provide()).toMatchObject({ source: 'acme/widget', version: '2.0.0', hash: v2.h1, trustedBy: 'mirror' });
  const provided = await provide({ engine: 'opentofu', requirements: needs('>= 1', '< 2') });
  expect(provided).toMatchObject({ address: `${OPENTOFU}/acme/widget`, hash: v1.h1 });
  expect(readFileSync(provided.executable, 'utf8')).toBe(v1.text);
  await expect(provide({ requirements: needs('> 2') })).rejects.toThrow('has only 2.0.0, 1.0.0, and "> 2" is required');
});

describe('a lock entry', () => {
  it.each(['h1', 'zh'] as const)('binds the version, and vouches by its %s hash', async (scheme) => {
    const { provide } = await setUp({ mirror: { ...v1.packed(), ...v2.packed() } });
    const lockFile = `\uFEFF${lockOf('1.0.0', [v1[scheme]]).replaceAll('\n', '\r\n')}`;
    expect(await provide({ lockFile })).toMatchObject({ version: '1.0.0', hash: v1.h1, trustedBy: 'stack-lock-file' });
  });

  it('binds against the mirror', async () => {
    const { provide, requests } = await setUp({ mirror: other.unpacked(), terraform: [v1] });
    await expect(provide({ lockFile: lockOf('1.0.0', [v1.h1, v1.zh]) })).rejects.toThrow(`has the hash ${other.h1}`);
    expect(requests()).toEqual([]);
  });

  it('is an error if it conflicts with a constraint', async () => {
    const { provide } = await setUp({ mirror: v2.unpacked() });
    const error = await failureOf(provide({ lockFile: lockOf('1.0.0', [v1.h1]), requirements: needs('~> 2.0') }));
    expect(error.message).toContain('locked at 1.0.0 by .terraform.lock.hcl, but "~> 2.0" is required');
    expect(error.diagnostics[0].range).toMatchObject({ filename: '.terraform.lock.hcl', start: { line: 1 } });
  });

  it("of the operator serves where the stack's file has none", async () => {
    const { provide } = await setUp({ terraform: [v1, v2], operator: lockOf('1.0.0', [v1.zh]) });
    expect(await provide()).toMatchObject({ version: '1.0.0', trustedBy: 'operator-lock-file' });
    expect(await provide({ lockFile: lockOf('2.0.0', [v2.h1]) })).toMatchObject({ trustedBy: 'stack-lock-file' });
  });

  it('without hashes vouches for no download', async () => {
    const { provide } = await setUp({ mirror: v2.unpacked(), terraform: [v1] });
    await expect(provide({ lockFile: lockOf('1.0.0', []) })).rejects.toThrow('The entry has no hashes');
    expect(await provide({ lockFile: lockOf('2.0.0', []) })).toMatchObject({ trustedBy: 'mirror' });
  });

  it.each(['provider {', lockOf('../1.0.0', []), lockOf('1.0.0', []).repeat(2)])(
    'is refused as %j',
    async (lockFile) => {
      const error = await failureOf((await setUp({ mirror: v1.unpacked() })).provide({ lockFile }));
      expect(error.diagnostics[0].range.filename).toBe('.terraform.lock.hcl');
    },
  );
});

describe('a download', () => {
  it('happens once for ten jobs, and later jobs ask no registry', async () => {
    const { provide, downloads, requests } = await setUp({ terraform: [v1] });
    const lockFile = lockOf('1.0.0', [v1.zh]);
    await Promise.all(Array.from({ length: 10 }, () => provide({ lockFile })));
    const asked = requests().length;
    expect(readFileSync((await provide({ lockFile })).executable, 'utf8')).toBe(v1.text);
    expect([downloads().length, requests().length]).toEqual([1, asked]);
  });

  it.each([
    [other, 'has another hash'],
    [{ ...v1, zip: other.zip }, 'does not have the checksum'],
  ])('that is not the locked package is refused (%#)', async (served, reason) => {
    const { provide } = await setUp({ terraform: [served] });
    await expect(provide({ lockFile: lockOf('1.0.0', [v1.h1, v1.zh]) })).rejects.toThrow(reason);
  });
});

describe('a registry', () => {
  const provideFrom = (host: string, options = {}) =>
    new ProviderStore({ directory: folderWith(), registryHosts: { [TERRAFORM]: host }, ...options }).provide({
      engine: 'terraform',
      requirements: needs(),
      lockFile: lockOf('1.0.0', [v1.zh]),
    });

  it('that stays down is blamed, and not the lock file', async () => {
    const { host, requests } = await serve((_, response) => response.writeHead(503).end());
    const { message } = await failureOf(provideFrom(host));
    expect(message).toMatch(/^Cannot download provider acme\/widget 1.0.0: .*status 503.*try again later\.$/);
    expect(requests).toHaveLength(4);
  });

  it('that is private takes credentials', async () => {
    const { host } = await serveRoutes(await registryRoutes([v1]), { token: 'sesame' });
    await expect(provideFrom(host)).rejects.toThrow(`the credentials for ${host}`);
    expect(await provideFrom(host, { credentials: { [host]: { token: 'sesame' } } })).toMatchObject([{ hash: v1.h1 }]);
  });

  it('cannot send a download to a closed address', async () => {
    const closed = await serve((_, response) => response.end(v1.zip));
    const routes = await registryRoutes([v1]);
    const zipRoute = Object.keys(routes).find((route) => route.endsWith('.zip'))!;
    const { host } = await serveRoutes({ ...routes, [zipRoute]: { status: 302, headers: { location: closed.url } } });
    const { fetch } = new AddressPolicy({ allow: [host], deny: [] });
    await expect(provideFrom(host, { fetch })).rejects.toThrow(`--allow-network ${closed.host}`);
    expect(closed.requests).toEqual([]);
  });
});

describe("Terraform's lock file on OpenTofu", () => {
  const request = { engine: 'opentofu', lockFile: lockOf('1.0.0', [v1.h1, v1.zh]) };

  it.each([
    { mirror: v1.unpacked(OPENTOFU) },
    { mirror: { ...v1.unpacked(), ...other.unpacked(OPENTOFU) } },
    { opentofu: [v1] },
    { mirror: other.unpacked(OPENTOFU), opentofu: [other], terraform: [v1] },
  ])('works wherever the package is (%#)', async (places) => {
    const { provide } = await setUp(places);
    expect(await provide(request)).toMatchObject({ address: `${OPENTOFU}/acme/widget`, hash: v1.h1 });
  });

  it('says how to renew it if only another build can be had', async () => {
    const { provide, downloads } = await setUp({ opentofu: [other] });
    await expect(provide(request)).rejects.toThrow('Run "stackd lock --engine opentofu" to renew');
    expect(downloads()).toEqual([]);
  });
});

describe('an apply', () => {
  it("gets the plan's package after the mirror changed, or else an error", async () => {
    const { provide, mirror } = await setUp({ mirror: v1.unpacked() });
    const planned = await provide();
    const changed = { ...other.unpacked(), ...v2.unpacked() };
    writeFiles(mirror, changed);
    expect(await provide({ exact: [planned] })).toEqual(planned);

    const elsewhere = await setUp({ mirror: changed, terraform: [v1] });
    await expect(elsewhere.provide({ exact: [planned] })).rejects.toThrow(`The plan used version 1.0.0 (${v1.h1})`);
    await expect(provide({ exact: [] })).rejects.toThrow('The plan did not record it');
  });

  it('on another worker downloads what a lock file vouched for', async () => {
    const lockFile = lockOf('1.0.0', [v1.zh]);
    const planned = await (await setUp({ terraform: [v1] })).provide({ lockFile });
    const applied = await (await setUp({ terraform: [v1] })).provide({ lockFile, exact: [planned] });
    expect(applied).toMatchObject({ hash: v1.h1, trustedBy: 'stack-lock-file' });
  });
});
