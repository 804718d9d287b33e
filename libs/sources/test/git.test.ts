import { spawn } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterEach, expect, it, vi } from 'vitest';
import { extractArchive, type FetchedSource, fetchRemoteSource, readArchive } from '#sources';
import { failureOf, folderWith, git, serve, writeFiles, sourceAccess } from './support.js';

afterEach(() => vi.unstubAllEnvs());

const get = (address: string, settings: object = { allowLocalGit: true }) =>
  fetchRemoteSource({ address }, sourceAccess(settings));
const mainOf = async ({ archive, subdirectory }: FetchedSource) =>
  Buffer.from((await readArchive(archive)).tree(subdirectory).read('main.tf')).toString();

function commit(folder: string, files: Record<string, string> = {}) {
  git(writeFiles(folder, files), 'init', '--initial-branch=main');
  git(folder, 'add', '.');
  git(folder, 'commit', '--message=Change');
  return git(folder, 'rev-parse', 'HEAD');
}

function repository(files: Record<string, string>) {
  const folder = folderWith();
  return { folder, first: commit(folder, files), address: `git::${pathToFileURL(folder).href}` };
}

/** Git's smart HTTP protocol for one repository, behind a password if one is given. */
function serveGit(folder: string, login?: string) {
  return serve((request, response) => {
    if (login && request.headers.authorization !== `Basic ${btoa(login)}`) return void response.writeHead(401).end();
    const advertising = request.method === 'GET';
    response.setHeader('content-type', `application/x-git-upload-pack-${advertising ? 'advertisement' : 'result'}`);
    if (advertising) response.write('001e# service=git-upload-pack\n0000');
    const child = spawn('git', [
      'upload-pack',
      '--stateless-rpc',
      ...(advertising ? ['--advertise-refs'] : []),
      folder,
    ]);
    if (!advertising) request.pipe(child.stdin);
    child.stdout.pipe(response);
  });
}

it('fetches a branch, a tag or a commit, under one name', async () => {
  const { folder, first, address } = repository({ 'm/main.tf': 'old' });
  git(folder, 'tag', '--annotate', '--message=Release', 'v1');
  git(folder, 'branch', 'team/old');
  commit(folder, { 'm/main.tf': 'new' });

  const newest = await get(`${address}//m`);
  expect(await mainOf(newest)).toBe('new');
  for (const ref of ['v1&depth=1', 'team/old', 'origin/team/old', first, first.slice(0, 8)]) {
    const fetched = await get(`${address}//m?ref=${ref}`);
    expect([await mainOf(fetched), fetched.name]).toEqual(['old', newest.name]);
  }
  expect((await get(repository({ a: '' }).address)).name).not.toBe(newest.name);
  await expect(get(`${address}?ref=nope`)).rejects.toThrow("couldn't find remote ref nope");
  await expect(get(`${address}?ref=abcdef12`)).rejects.toThrow('has no branch, tag or commit abcdef12');
});

it('keeps modes, inner links and submodules, but not .git, and breaks links that leave', async () => {
  const { folder, address } = repository({ 'run.sh': 'run' });
  chmodSync(path.join(folder, 'run.sh'), 0o755);
  symlinkSync('run.sh', path.join(folder, 'inner'));
  symlinkSync('../outside', path.join(folder, 'outer'));
  const library = `../${path.basename(repository({ 'main.tf': 'library' }).folder)}`;
  git(folder, '-c', 'protocol.file.allow=always', 'submodule', 'add', library, 'lib');
  commit(folder);

  const destination = folderWith();
  await extractArchive((await get(address)).archive, destination);
  expect(readdirSync(destination, { recursive: true, encoding: 'utf8' }).sort()).toEqual([
    '.gitmodules',
    'inner',
    'lib',
    'lib/main.tf',
    'outer',
    'run.sh',
  ]);
  expect(() => statSync(path.join(destination, 'outer'))).toThrow('ELOOP');
  expect(statSync(path.join(destination, 'inner')).mode & 0o777).toBe(0o755);
});

it('skips a submodule that git would skip', async () => {
  const { folder, address } = repository({ 'main.tf': 'a' });
  git(folder, '-c', 'protocol.file.allow=always', 'submodule', 'add', repository({ b: '' }).folder, 'lib');
  commit(folder, { '.gitmodules': '[submodule "lib"]\npath = lib\nurl = ../gone\nupdate = none\n' });
  expect(await mainOf(await get(address))).toBe('a');
});

it("reads the server's disk only if allowed, also for a submodule", async () => {
  const local = repository({ 'main.tf': '' });
  await expect(get(local.address, {})).rejects.toThrow('does not read repositories on its own disk');

  const { folder } = repository({ a: '' });
  git(folder, '-c', 'protocol.file.allow=always', 'submodule', 'add', pathToFileURL(local.folder).href, 'lib');
  commit(folder);
  await expect(get(`git::${(await serveGit(folder)).url}/r.git`, {})).rejects.toThrow('on its own disk');
});

it('logs in over HTTP with a token, a password or what the address holds', async () => {
  const { host, url } = await serveGit(repository({ 'main.tf': 'a' }).folder, 'x-access-token:se/same');
  for (const login of [{ token: 'se/same' }, { username: 'x-access-token', password: 'se/same' }]) {
    expect(await mainOf(await get(`git::${url}/r.git`, { credentials: { [host]: login } }))).toBe('a');
  }
  expect((await get(`git::http://x-access-token:se%2Fsame@${host}/r.git`, {})).label).toBe(`git::${url}/r.git`);
  await expect(get(`git::${url}/r.git`, {})).rejects.toThrow('the host wants credentials');
});

it('follows a redirect without taking the credentials along', async () => {
  const second = await serveGit(repository({ 'main.tf': 'moved' }).folder);
  const first = await serve((request, response) =>
    response.writeHead(301, { location: second.url + request.url }).end(),
  );
  const fetched = await get(`git::${first.url}/r.git`, { credentials: { [first.host]: { token: 'sesame' } } });
  expect(await mainOf(fetched)).toBe('moved');
  expect(second.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
});

it('redacts a password that the host repeats', async () => {
  const { host } = await serve((_, response) =>
    response.writeHead(403, { 'content-type': 'text/plain' }).end('Bad: sesame'),
  );
  expect((await failureOf(get(`git::http://me:sesame@${host}/r.git`))).message).toContain('Bad: (redacted)');
});

it("gives ssh the host's key file and none of the server's environment", async () => {
  const { folder } = repository({ 'main.tf': 'a' });
  const bin = folderWith();
  writeFiles(bin, { ssh: `#!/bin/sh\n{ echo "$@"; env; } > '${bin}/seen'\nexec git upload-pack '${folder}'\n` });
  chmodSync(path.join(bin, 'ssh'), 0o755);
  vi.stubEnv('PATH', `${bin}:${process.env.PATH}`);
  vi.stubEnv('STACKD_ADMIN_TOKEN', 'sesame');

  const settings = { credentials: { localhost: { sshKeyFile: `${bin}/key` } } };
  expect(await mainOf(await get('git@localhost:acme/net.git', settings))).toBe('a');
  const seen = readFileSync(path.join(bin, 'seen'), 'utf8');
  expect(seen).toContain(`-i ${bin}/key`);
  expect(seen).toContain("git@localhost git-upload-pack 'acme/net.git'");
  expect(seen).toMatch(/HostName=(127.0.0.1|::1) -o HostKeyAlias=localhost /);
  expect(seen).not.toContain('sesame');
});
