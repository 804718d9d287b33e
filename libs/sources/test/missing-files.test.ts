import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { directoryTree, fetchRemoteSource, packUpload, readArchive } from '#sources';
import { loadConfiguration, type RemoteResolver, type SourceTree } from '#stacks';
import { folderWith, git, LFS_POINTER, serveRoutes, sourceAccess } from './support.js';

const stackWith = (source: string) => ({ 'a.tfcomponent.hcl': `component "a" { source = "${source}" }` });
const tar = (folder: string) => execFileSync('tar', ['-cz', '-C', folder, '.']);

function errorsOf(tree: SourceTree, resolveRemote?: RemoteResolver) {
  const { diagnostics } = loadConfiguration({ tree, resolveRemote });
  return diagnostics.filter(({ severity }) => severity === 'error').map(({ detail }) => detail);
}

describe('an upload', () => {
  const stackBeside = (files) =>
    path.join(folderWith({ 'stack/a.tfcomponent.hcl': stackWith('../m')['a.tfcomponent.hcl'], ...files }), 'stack');

  it.each([LFS_POINTER, LFS_POINTER.replaceAll('\n', '\r\n')])('may hold no LFS pointer', async (pointer) => {
    const stack = stackBeside({ 'm/main.tf': '', 'm/files/app.zip': pointer });
    const { archive, directory } = await packUpload(stack);
    for (const tree of [directoryTree(stack), (await readArchive(archive)).tree(directory)]) {
      expect(errorsOf(tree)).toEqual([expect.stringContaining('../m/files/app.zip is a Git LFS pointer')]);
    }
  });

  it('may ignore a pointer, and may hold a text that quotes one', () => {
    const files = { 'stack/.terraformignore': '*.png', 'stack/a.png': LFS_POINTER, 'm/README': `See:\n${LFS_POINTER}` };
    expect(errorsOf(directoryTree(stackBeside({ 'm/main.tf': '', ...files })))).toEqual([]);
  });

  it('from the tar program is checked through its links, in the folders that it uses', async () => {
    const root = path.dirname(stackBeside({ 'm/main.tf': '', 'shared/a.zip': LFS_POINTER, 'other/b': LFS_POINTER }));
    symlinkSync('gone.tf', path.join(root, 'm/versions.tf'));
    symlinkSync('../shared', path.join(root, 'm/files'));
    symlinkSync('.', path.join(root, 'm/self'));
    expect(errorsOf((await readArchive(tar(root))).tree('stack'))).toEqual([
      expect.stringContaining('../m/versions.tf is a link whose target is missing'),
      expect.stringContaining('../m/files/a.zip is a Git LFS pointer'),
    ]);
  });

  it('may hold an empty folder, but no submodule that is not checked out', async () => {
    const root = folderWith({ '.git/HEAD': '', '.gitmodules': '[submodule "v"]\r\n\tpath = m/vendor\r\n' });
    mkdirSync(path.join(root, 'm/empty'), { recursive: true });
    await packUpload(root);
    mkdirSync(path.join(root, 'm/vendor'));
    await expect(packUpload(root)).rejects.toThrow('The git submodule m/vendor is not checked out');
  });
});

describe('a remote module', () => {
  async function errorsWith(address: string) {
    const { archive, subdirectory, name } = await fetchRemoteSource({ address }, sourceAccess({ allowLocalGit: true }));
    const tree = (await readArchive(archive)).tree('.');
    const folder = { package: { id: name, name, label: 'remote', tree }, path: subdirectory };
    return errorsOf(directoryTree(folderWith(stackWith(address))), () => folder);
  }

  async function missingWhenReading(expression: string) {
    const pointers = ['m/files/app.zip', 'm/docs/logo.png', 'm/.github/logo.png', 'shared/data.bin'];
    const folder = folderWith({
      'm/main.tf': `output "a" { value = ${expression} }`,
      ...Object.fromEntries(pointers.map((name) => [name, LFS_POINTER])),
    });
    const { url } = await serveRoutes({ '/a.tgz': tar(folder) });
    return (await errorsWith(`${url}/a.tgz//m`)).map((detail) => /^remote\/\/(\S+) is a Git LFS/.exec(detail!)?.[1]);
  }

  it.each([
    ['"files/app.zip"', []],
    ['file("${path.module}/templates/a.tpl")', []],
    ['file("${path.module}/files/app.zip")', ['m/files/app.zip']],
    ['file("${path.module}/files/${var.name}.zip")', ['m/files/app.zip']],
    ['file("${path.module}/docs/logo.png")', ['m/docs/logo.png']],
    ['file("${path.module}/../shared/data.bin")', ['shared/data.bin']],
    ['fileset(path.module, "**")', ['m/files/app.zip']],
  ])('that reads %s is refused for the pointers %j', async (expression, pointers) => {
    expect(await missingWhenReading(expression)).toEqual(pointers);
  });

  it('from git is refused for the links and submodules that it needs, and for no others', async () => {
    const folder = folderWith({
      'main.tf': 'output "a" { value = ["${path.module}/shared/run.sh", "${path.module}/chart"] }',
    });
    const links = { 'versions.tf': '../versions.tf', shared: '/opt/shared', Makefile: '../Makefile', LICENSE: 'gone' };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, path.join(folder, name));
    git(folder, 'init');
    git(folder, 'add', '.');
    for (const name of ['chart', 'theme'])
      git(folder, 'update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},${name}`);
    git(folder, 'commit', '--message=Change');
    expect(await errorsWith(`git::${pathToFileURL(folder).href}`)).toEqual([
      expect.stringContaining('remote//chart is a git submodule'),
      expect.stringContaining('remote//shared is a link'),
      expect.stringContaining('remote//versions.tf is a link'),
    ]);
  });
});
