import { execFileSync } from 'node:child_process';
import { existsSync, linkSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { Header, type HeaderData } from 'tar';
import { describe, expect, it } from 'vitest';
import { ARCHIVE_LIMITS, extractArchive, readArchive } from '#sources';
import { writeArchive } from '../src/archive/write.js';
import { folderWith } from './support.js';

function tar(...entries: (HeaderData & { text?: string })[]) {
  const blocks = entries.flatMap(({ text = '', ...fields }) => {
    const header = Buffer.alloc(512);
    new Header({ type: 'File', mode: 0o644, size: text.length, ...fields }).encode(header);
    return [header, Buffer.concat([Buffer.from(text)], Math.ceil(text.length / 512) * 512)];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(1024)]));
}
const link = (name: string, linkpath: string) => ({ path: name, type: 'SymbolicLink' as const, linkpath });

describe('a good archive', () => {
  it('is seen from any folder, through links', async () => {
    const archive = tar({ path: './modules/a/main.tf', text: 'a' }, link('stack/alias', '../modules/a'), {
      path: 'stack/x.hcl',
    });
    const tree = (await readArchive(archive)).tree('stack');
    expect(tree.list('.')).toEqual(['x.hcl']);
    expect(tree.list('../modules/a')).toEqual(['main.tf']);
    expect(Buffer.from(tree.read('alias/main.tf')).toString()).toBe('a');
    expect([tree.list('../..'), tree.list('missing'), tree.list('x.hcl')]).toEqual([undefined, undefined, undefined]);
  });

  it('may come from the tar program, with long names and both kinds of link', async () => {
    const name = `${'папка'.repeat(20)}/file`;
    const folder = folderWith({ [name]: 'x'.repeat(700_000) });
    linkSync(path.join(folder, name), path.join(folder, 'hard'));
    symlinkSync(name, path.join(folder, 'soft'));
    const destination = folderWith();
    await extractArchive(execFileSync('tar', ['-cz', '-C', folder, '.']), destination);
    for (const file of [name, 'hard', 'soft']) expect(readFileSync(path.join(destination, file))).toHaveLength(700_000);
  });

  it('is extracted with its modes but no set-user bit, and without what is skipped', async () => {
    const destination = path.join(folderWith(), 'new');
    const archive = tar({ path: 'run.sh', mode: 0o4777 }, { path: 'secret/a', text: 'a' });
    await extractArchive(archive, destination, (file) => file === 'secret');
    expect(readdirSync(destination)).toEqual(['run.sh']);
    expect(statSync(path.join(destination, 'run.sh')).mode & 0o7777).toBe(0o777);
  });

  it('has no file behind links that lead in a circle, and none outside behind a chain', async () => {
    const archive = tar(link('a', 'b'), link('b', 'a'), link('here', '.'), link('up', 'here/../outside'));
    expect((await readArchive(archive)).tree('.').list('.')).toEqual([]);
    const folder = folderWith({ outside: 'x' });
    await extractArchive(archive, path.join(folder, 'root'));
    expect(existsSync(path.join(folder, 'root/up'))).toBe(false);
  });
});

it.each([
  ['a path above the root', tar({ path: 'a/../../x' })],
  ['a link above the root', tar(link('a/b', '../../x'))],
  ['a hard link above the root', tar({ path: 'a/b', type: 'Link', linkpath: '../x' })],
  ['a file below a link', tar(link('a', '.'), { path: 'a/b' })],
  ['one path twice', tar({ path: 'a' }, { path: './a' })],
  ['a device', tar({ path: 'a', type: 'CharacterDevice' })],
  ['a pipe', tar({ path: 'a', type: 'FIFO' })],
  ['a file that is cut short', tar({ path: 'a', size: 100_000 })],
  ['a gzip stream that is cut short', tar({ path: 'a' }).subarray(0, 40)],
  ['a second layer of gzip', gzipSync(tar({ path: 'a' }))],
  ['text in place of tar', gzipSync('hello')],
  ['endless padding', Buffer.concat([tar({ path: 'a' }), gzipSync(Buffer.alloc(4_000_000))])],
  ['no bytes', new Uint8Array()],
])('refuses %s', async (_, archive) => {
  const folder = folderWith();
  await expect(readArchive(archive)).rejects.toMatchObject({ code: 'invalid_archive' });
  await expect(extractArchive(archive, path.join(folder, 'root'))).rejects.toMatchObject({ code: 'invalid_archive' });
  expect(readdirSync(folder)).toEqual(['root']);
});

it('refuses absolute paths and links', async () => {
  const file = path.join(folderWith(), 'x');
  await expect(readArchive(tar({ path: file }))).rejects.toMatchObject({ code: 'invalid_archive' });
  await expect(readArchive(tar(link('a', file)))).rejects.toMatchObject({ code: 'invalid_archive' });
});

it('names the largest file, though a small one passes the limit', async () => {
  const members = [
    { kind: 'file', path: 'data/dump.sql', mode: 0o644, size: ARCHIVE_LIMITS.unpackedBytes },
    { kind: 'file', path: 'main.tf', mode: 0o644, size: 1 },
  ] as const;
  await expect(writeArchive(members)).rejects.toThrow('The largest so far is "data/dump.sql" (256 MiB).');
});

it.each([
  ['100 MiB packed', () => new Uint8Array(ARCHIVE_LIMITS.packedBytes + 1)],
  ['256 MiB unpacked', () => tar({ path: 'a', size: ARCHIVE_LIMITS.unpackedBytes + 1 })],
  ['50,000 files', () => tar(...Array.from({ length: 1300 }, (_, index) => ({ path: `${index}${'/a'.repeat(40)}` })))],
])('refuses more than %s', async (limit, archive) => {
  const refusal = { code: 'too_large', message: expect.stringContaining(limit) };
  await expect(readArchive(archive())).rejects.toMatchObject(refusal);
});
