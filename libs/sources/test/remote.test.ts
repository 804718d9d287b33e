import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { inspect } from 'node:util';
import { strToU8, zipSync } from 'fflate';
import { describe, expect, it } from 'vitest';
import { type FetchedSource, fetchRemoteSource, readArchive } from '#sources';
import { parseAddress } from '../src/remote/address.js';
import { locationOf } from '../src/remote/git-remote.js';
import { failureOf, folderWith, serve, serveRoutes, sourceAccess } from './support.js';

const zip = (name: string, text: string) => zipSync({ [name]: strToU8(text) });
const tarball = (name: string, text: string) => execFileSync('tar', ['-cz', '-C', folderWith({ [name]: text }), '.']);
const get = (address: string, settings = {}, version?: string) =>
  fetchRemoteSource({ address, version }, sourceAccess(settings));
const mainOf = async ({ archive, subdirectory }: FetchedSource) =>
  Buffer.from((await readArchive(archive)).tree(subdirectory).read('main.tf')).toString();

describe('a registry module', () => {
  const registry = () =>
    serveRoutes({
      '/.well-known/terraform.json': { json: { 'modules.v1': '/m' } },
      '/m/acme/net/aws/versions': { json: { modules: [{ versions: [{ version: 'v1.04' }, { version: '2.0.0' }] }] } },
      '/m/acme/net/aws/1.4.0/download': { status: 204, headers: { 'X-Terraform-Get': '/one//*?archive=tar.gz' } },
      '/m/acme/net/aws/2.0.0/download': { json: { location: './two.zip//inner' } },
      '/one': tarball('net-1.4.0/sub/main.tf', 'one'),
      '/m/acme/net/aws/2.0.0/two.zip': zip('inner/sub/main.tf', 'two'),
    });

  it('comes in the newest version that fits, under one name for all versions', async () => {
    const { host, requests } = await registry();
    const settings = { credentials: { [host]: { token: 'sesame' } } };
    const one = await get(`${host}/acme/net/aws//sub`, settings, '~> 1.0');
    const two = await get(`${host}/acme/net/aws//sub`, settings);
    expect([await mainOf(one), await mainOf(two)]).toEqual(['one', 'two']);
    expect(one).toMatchObject({ name: two.name, label: `${host}/acme/net/aws@1.4.0`, subdirectory: 'sub' });
    expect(one.name).toMatch(/^net-aws-[\da-f]{16}$/);
    expect(new Set(requests.map(({ headers }) => headers.authorization))).toEqual(new Set(['Bearer sesame']));
  });

  it('comes from the default registry if it names no host', async () => {
    const settings = { defaultRegistry: (await registry()).host };
    expect(await mainOf(await get('acme/net/aws//sub', settings))).toBe('two');
    await expect(get('acme/net/aws', settings, '> 2')).rejects.toThrow('meets "> 2". The newest is 2.0.0.');
    await expect(get('acme/other/aws', settings)).rejects.toThrow('status 404');
    expect(await mainOf(await get('localterraform.com/acme/net/aws//sub', settings))).toBe('two');
  });

  it.each([zip, tarball])('may be served by the registry itself, with no ending (%#)', async (pack) => {
    const { host } = await serveRoutes({
      '/.well-known/terraform.json': { json: { 'modules.v1': '/m' } },
      '/m/acme/net/aws/versions': { json: { modules: [{ versions: [{ version: '1.0.0' }] }] } },
      '/m/acme/net/aws/1.0.0/download': { json: { location: '/blobs/abc', use_registry_credentials: true } },
      '/blobs/abc': pack('main.tf', 'direct'),
    });
    expect(await mainOf(await get(`${host}/acme/net/aws`))).toBe('direct');
  });

  it("may be in GitLab's registry, whose host also stands for git", () => {
    expect(parseAddress('gitlab.com/acme/net/aws').package).toMatchObject({ kind: 'registry', host: 'gitlab.com' });
  });
});

describe('an archive', () => {
  it("gives each host in a redirect only that host's credentials", async () => {
    const second = await serveRoutes({ '/b.zip': zip('main.tf', 'b') });
    const first = await serveRoutes({ '/a.zip': { status: 302, headers: { location: `${second.url}/b.zip` } } });
    await get(`${first.url}/a.zip`, { credentials: { [first.host]: { token: 'sesame' } } });
    const fetched = await get(`http://me:sesame@${first.host}/a.zip?key=sesame`);
    expect(fetched.label).toBe(`${first.url}/a.zip`);
    expect(first.requests.map(({ headers }) => headers.authorization)).toEqual([
      'Bearer sesame',
      `Basic ${btoa('me:sesame')}`,
    ]);
    expect(second.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined]);
  });

  it('may be named by a header, and is held to its checksum', async () => {
    const bytes = zip('main.tf', 'a');
    const checksum = `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
    const headers = { 'X-Terraform-Get': `/a.zip?checksum=${checksum}` };
    const { url } = await serveRoutes({ '/a.zip': bytes, '/module': { status: 200, headers }, '/page': bytes });
    expect(await mainOf(await get(`${url}/module`))).toBe('a');
    await expect(get(`${url}/a.zip?checksum=sha256:00`)).rejects.toThrow(`has another checksum: ${checksum}`);
    await expect(get(`${url}/page`)).rejects.toThrow('does not end in .zip or .tar.gz');
  });

  it('is refused if it is damaged or a path leaves it', async () => {
    const { url } = await serveRoutes({ '/a.zip': zip('../main.tf', ''), '/b.zip': strToU8('<html>') });
    for (const name of ['a', 'b']) await expect(get(`${url}/${name}.zip`)).rejects.toThrow('archive cannot be used');
  });
});

it.each(['', 'git::'])('gives up on a silent host, for "%shttp"', async (getter) => {
  const { url } = await serve(() => {});
  await expect(get(`${getter}${url}/a.zip`, { timeLimitSeconds: 0.3 })).rejects.toThrow('within the time limit');
});

it.each([
  'http://me:sesame@HOST/a.zip',
  'http://HOST/a.zip?signature=sesame',
  'git::http://me:sesame@HOST/a.git',
  'git::http://sesame@HOST/a.git',
  'git::http://me:sesame/x@HOST/a.git',
  'git::http://me:sesame@HOST:bad/a.git',
  'git::http://HOST/a.git?sshkey=sesame',
  'ftp://me:sesame@HOST/a.zip',
])('keeps the secret out of the error for %s', async (address) => {
  const { host } = await serveRoutes({});
  expect(inspect(await failureOf(get(address.replace('HOST', host))))).not.toContain('sesame');
});

it.each([
  ['s3::URL/a.zip', '"s3::" are not supported'],
  ['HOST/acme/stack', "HCP Terraform's private registry are not supported"],
  ['modules', 'The source "modules" is not supported'],
  ['URL/a.tar.xz', '"tar.xz" are not supported'],
  ['URL/a.zip//../x', 'lies outside the package'],
  ['git::git://HOST/a.git', 'Git over git:// is not supported'],
  ['git::ssh://git@HOST/a.git', 'There is no SSH key'],
  ['git::--version', 'no valid URL'],
  ['git::URL/a.git?ref=--version', 'not the name of a branch'],
  // This reaches the same server, by a name that does not count as loopback.
  ['http://[::ffff:127.0.0.1]:PORT/a.zip', 'plain HTTP is only for loopback'],
  ['git::http://[::ffff:127.0.0.1]:PORT/a.git', 'Git over http:// is not supported'],
])('refuses %s without a request', async (template, reason) => {
  const { host, url, requests } = await serveRoutes({});
  const address = template.replace('URL', url).replace('HOST', host).replace('PORT', new URL(url).port);
  await expect(get(address)).rejects.toThrow(reason);
  expect(requests).toEqual([]);
});

it.each([
  ['github.com/acme/net', 'https://github.com/acme/net.git', '.', undefined],
  ['github.com/acme/net.git//a/b?ref=v1.0.0+x&depth=1', 'https://github.com/acme/net.git', 'a/b', 'v1.0.0+x'],
  ['gitlab.com/acme/net//a?ref=v1', 'https://gitlab.com/acme/net.git', 'a', 'v1'],
  ['git::ssh://git@example.com:7999/r.git?ref=mod@1.0.0', 'ssh://git@example.com:7999/r.git', '.', 'mod@1.0.0'],
  ['github.com/acme/net/a', 'https://github.com/acme/net.git', 'a', undefined],
  ['git@github.com:acme/net.git//a?ref=main', 'git@github.com:acme/net.git', 'a', 'main'],
  ['git::ssh://me@example.com:2222/net.git', 'ssh://me@example.com:2222/net.git', '.', undefined],
])('reads the git address %s', (address, location, subdirectory, ref) => {
  const parsed = parseAddress(address);
  expect(parsed).toMatchObject({ package: { kind: 'git', ref }, subdirectory });
  expect(locationOf((parsed.package as any).repository)).toBe(location);
});
