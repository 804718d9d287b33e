import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, statSync, symlinkSync, truncateSync, utimesSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { ARCHIVE_LIMITS, directoryTree, extractArchive, packUpload, readArchive } from '#sources';
import { loadConfiguration } from '#stacks';
import { folderWith } from './support.js';

const component = (source: string) => `component "a" {\n  source = "${source}"\n}\n`;
const empty = (...names: string[]) => Object.fromEntries(names.map((name) => [name, '']));

async function filesOf(folder: string) {
  const input = (await packUpload(folder)).archive;
  const names = execFileSync('tar', ['-tz', '--quoting-style=literal'], { input, encoding: 'utf8' }).split('\n');
  return names.filter((name) => name && !name.endsWith('/'));
}

it('packs the folders that sources reach, and no others', async () => {
  const root = folderWith({
    'stacks/my 栈/a.tfcomponent.hcl': 'stack "s" {\n  source = "../inner"\n}\n',
    'stacks/inner/a.tfcomponent.hcl': component('../../modules/app'),
    'modules/app/main.tf': 'module "m" {\n  source = "../app base"\n}\n',
    ...empty('.git/HEAD', 'modules/app/files/x', 'modules/app base/main.tf', 'modules/other/main.tf', 'README'),
  });
  const stack = path.join(root, 'stacks/my 栈');
  const { archive, directory } = await packUpload(stack);
  expect(directory).toBe('stacks/my 栈');

  const destination = folderWith();
  await extractArchive(archive, destination);
  expect(execFileSync('find', ['.', '-type', 'f'], { cwd: destination }).toString().trim().split('\n').sort()).toEqual([
    './modules/app base/main.tf',
    './modules/app/files/x',
    './modules/app/main.tf',
    './stacks/inner/a.tfcomponent.hcl',
    './stacks/my 栈/a.tfcomponent.hcl',
  ]);
  const uploaded = loadConfiguration({ tree: (await readArchive(archive)).tree(directory) });
  const local = loadConfiguration({ tree: directoryTree(stack) });
  expect(uploaded.configuration.texts).toEqual(local.configuration.texts);
  expect(uploaded.diagnostics).toEqual(local.diagnostics);
});

it('refuses a source beyond the git repository', async () => {
  const root = folderWith({ 'repo/a.tfcomponent.hcl': component('../app'), ...empty('repo/.git/HEAD', 'app/main.tf') });
  await expect(packUpload(path.join(root, 'repo'))).rejects.toThrow('"../app" leaves the git repository');
});

it('gives the same bytes for the same files, and keeps modes', async () => {
  const name = `${'é'.repeat(90)}/run.sh`;
  const [first, second] = [folderWith({ [name]: 'x', b: 'b' }), folderWith({ b: 'b', [name]: 'x' })];
  for (const folder of [first, second]) chmodSync(path.join(folder, name), 0o750);
  utimesSync(path.join(second, 'b'), 1, 1);
  const upload = await packUpload(first);
  expect(await packUpload(second)).toEqual({ archive: upload.archive, directory: '.' });

  const destination = folderWith();
  await extractArchive(upload.archive, destination);
  expect(statSync(path.join(destination, name)).mode & 0o777).toBe(0o750);
});

it('refuses a folder past the limit', async () => {
  const folder = folderWith(empty('huge'));
  truncateSync(path.join(folder, 'huge'), ARCHIVE_LIMITS.unpackedBytes + 1);
  await expect(packUpload(folder)).rejects.toMatchObject({ code: 'too_large' });
});

describe('.terraformignore', () => {
  it('leaves out working files and local states by default', async () => {
    const left = ['.git/HEAD', 'm/.terraform/x', '.stackd/x', 'terraform.tfstate', 'm/terraform.tfstate.1.backup'];
    expect(await filesOf(folderWith(empty(...left, '.terraform.lock.hcl')))).toEqual(['.terraform.lock.hcl']);
  });

  const all = ['a.md', 'docs/a.md', 'docs/keep.tf', 'm/docs/b.md'];
  it.each([
    ['docs/', ['a.md']],
    ['docs', ['a.md']],
    ['/docs/', ['a.md', 'm/docs/b.md']],
    ['docs/*.md', ['a.md', 'docs/keep.tf']],
    ['docs/\n!keep.tf', ['a.md', 'docs/keep.tf']],
    ['!keep.tf\ndocs/', ['a.md']],
    ['*\n!*.tf', ['docs/keep.tf']],
    ['/m/**/?.md\n[a-c].md', ['docs/keep.tf']],
    ['\uFEFF*.md\r\n\r\n# keep.tf\r\n', ['docs/keep.tf']],
    ['a.md\rb.md\r', ['docs/keep.tf']],
  ])('follows the rules %j', async (rules, kept) => {
    const folder = folderWith({ '.terraformignore': rules, ...empty(...all) });
    expect((await filesOf(folder)).filter((name) => all.includes(name))).toEqual(kept);
    expect(directoryTree(folder).list('docs')?.includes('keep.tf') ?? false).toBe(kept.includes('docs/keep.tf'));
  });

  it.each([
    ['UTF-16', Buffer.from('\uFEFF*.pem\r\n', 'utf16le')],
    ['UTF-16 without a byte-order mark', Buffer.from('*.pem\r\n', 'utf16le')],
    ['Latin-1', Buffer.from('clé.pem\n', 'latin1')],
  ])('is refused in %s, also in a folder above', async (_, rules) => {
    for (const file of ['stack/.terraformignore', '.terraformignore']) {
      const root = folderWith({ [file]: rules, ...empty('.git/HEAD', 'stack/clé.pem') });
      await expect(packUpload(path.join(root, 'stack'))).rejects.toThrow(`${root}/${file} is not UTF-8`);
    }
  });

  it("also follows the repository's file, unless that leaves out the whole stack", async () => {
    const root = folderWith({
      '.terraformignore': '*.pem\nexamples/',
      ...empty('.git/HEAD', 'stack/key.pem', 'stack/a', 'examples/one/a'),
    });
    expect(await filesOf(path.join(root, 'stack'))).toEqual(['a']);
    expect(await filesOf(path.join(root, 'examples/one'))).toEqual(['a']);
  });
});

describe('a symbolic link', () => {
  it('works after extraction if it stays in the repository', async () => {
    const root = folderWith({ 'shared/versions.tf': 'v', ...empty('.git/HEAD', 'stack/a') });
    symlinkSync('../shared/versions.tf', path.join(root, 'stack/file.tf'));
    symlinkSync(path.join(root, 'shared'), path.join(root, 'stack/folder'));
    symlinkSync('.', path.join(root, 'stack/self'));
    const destination = folderWith();
    await extractArchive((await packUpload(path.join(root, 'stack'))).archive, destination);
    for (const file of ['file.tf', 'folder/versions.tf', 'self/self/file.tf']) {
      expect(readFileSync(path.join(destination, file), 'utf8')).toBe('v');
    }
  });

  it.each([
    ['../outside', 'outside the files of'],
    ['.git/config', 'outside the files of'],
    ['missing', 'which does not exist'],
  ])('to %s is refused, also by validation', async (target, reason) => {
    const stack = path.join(folderWith(empty('outside', 'repo/.git/config')), 'repo');
    symlinkSync(target, path.join(stack, 'link'));
    await expect(packUpload(stack)).rejects.toThrow(`The link link leads to ${target}, ${reason}`);
    expect(() => directoryTree(stack).list('.')).toThrow(reason);
  });
});
