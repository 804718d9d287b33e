import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { packCommit, packUpload, readArchive } from '#sources';
import { failureOf, folderWith, git, serve, writeFiles, sourceAccess } from './support.js';
import { localRepository } from '../../../test/git/support/repository.js';

const STACK = {
  'stacks/shop/main.tfcomponent.hcl': 'component "a" {\n  source = "../../modules/a"\n}\n',
  'modules/a/main.tf': '',
  'modules/unused/main.tf': '',
  'shared/versions.tf': '',
};

async function served() {
  const repository = localRepository();
  const { url, requests } = await serve(
    (request, response) => void buffer(request).then((body) => repository.serve(request, body, response)),
  );
  const pack = (commit: string, directory = 'stacks/shop', base?: string) =>
    packCommit(
      { repository: `${url}/infra.git`, token: 'a:%/token', commit, directory, base },
      sourceAccess({}),
      new AbortController().signal,
    );
  return { ...repository, requests, pack };
}

describe('packing a commit', () => {
  it('gives what an upload from a checkout would, and the paths that it read, also through links', async () => {
    const { folder, commit, pack } = await served();
    symlinkSync('../../shared/versions.tf', path.join(writeFiles(folder, STACK), 'modules/a/versions.tf'));
    const packed = await pack(await commit({}));
    expect(packed).toMatchObject(await packUpload(path.join(folder, 'stacks/shop')));
    expect(packed.paths.sort()).toEqual(['modules/a', 'shared/versions.tf', 'stacks/shop']);
    expect((await pack(await commit({ 'modules/unused/main.tf': '# new' }))).digest).toBe(packed.digest);
    expect((await pack(await commit({ 'shared/versions.tf': '# new' }))).digest).not.toBe(packed.digest);
  });

  it('refuses links that leave the repository, alone or together, unless they are ignored', async () => {
    const { folder, commit, pack } = await served();
    const outside = folderWith({ 'main.tfcomponent.hcl': '' });
    const link = (name: string, target: string) => symlinkSync(target, path.join(folder, name));
    writeFiles(folder, STACK);
    link('stacks/shop/direct.tf', path.join(outside, 'main.tfcomponent.hcl'));
    link('stacks/shop/root', '../..');
    link('together', `stacks/shop/root/../../${path.basename(outside)}`);
    await expect(pack(await commit({ '.terraformignore': 'root\n' }))).rejects.toThrow(
      'The link direct.tf leads to nothing',
    );
    const sha = await commit({ '.terraformignore': 'root\ndirect.tf\n' });
    expect((await readArchive((await pack(sha)).archive)).tree('stacks/shop').list('.')).toEqual([
      'main.tfcomponent.hcl',
    ]);
    expect((await failureOf(pack(sha, 'together'))).message).toMatch(/^There is no folder together\./);
  });

  it('refuses a .terraformignore that is not UTF-8, or a link that leaves the repository', async () => {
    const { folder, commit, pack } = await served();
    writeFiles(folder, { ...STACK, 'stacks/.terraformignore': Buffer.from('\uFEFF*.pem', 'utf16le') });
    await expect(pack(await commit({}))).rejects.toThrow(/^stacks\/.terraformignore is not UTF-8/);
    symlinkSync(path.join(folderWith({ rules: '' }), 'rules'), path.join(folder, '.terraformignore'));
    await expect(pack(await commit({}))).rejects.toThrow(/^.terraformignore is a broken link/);
  });

  it("refuses a submodule without an address in the stack's folders", async () => {
    const { folder, commit, pack } = await served();
    git(folder, 'update-index', '--add', '--cacheinfo', `160000,${await commit(STACK)},modules/a/chart`);
    git(folder, 'commit', '--message=Add a submodule');
    await expect(pack(git(folder, 'rev-parse', 'HEAD'))).rejects.toThrow('submodule ../../modules/a/chart is not');
  });

  it("sends the repository's token for no submodule", async () => {
    const { folder, commit, pack, requests } = await served();
    const first = await commit({ ...STACK, '.gitmodules': '[submodule "m"]\npath = m\nurl = ../other.git\n' });
    git(folder, 'update-index', '--add', '--cacheinfo', `160000,${first},m`);
    git(folder, 'commit', '--message=Add a submodule');
    await pack(git(folder, 'rev-parse', 'HEAD'));
    expect(new Set(requests.map(({ url, headers }) => `${url!.split('/')[1]} ${headers.authorization}`))).toEqual(
      new Set([`infra.git Basic ${btoa('x-access-token:a:%/token')}`, 'other.git undefined']),
    );
  });
});

describe('packing a merge', () => {
  const lines = (first: string, last: string) => ({ 'modules/a/main.tf': `# ${first}\n\n\n\n# ${last}\n` });

  it('gives what git merges, however far the branch has moved', async () => {
    const { folder, commit, headOf, pack } = await served();
    await commit({ ...STACK, ...lines('a', 'b') });
    const head = await commit(lines('proposed', 'b'), 'change');
    await commit(lines('a', 'moved'));
    const empty = 'commit refs/heads/main\ncommitter test <test@example.com> 0 +0000\ndata 0\n';
    const input = `${empty}from ${headOf('main')}\n${empty.repeat(40)}`;
    execFileSync('git', ['fast-import', '--quiet'], { cwd: folder, input });

    const packed = await pack(head, undefined, headOf('main'));
    git(folder, 'merge', '--message=Merge', 'change');
    expect(packed).toMatchObject(await packUpload(path.join(folder, 'stacks/shop')));
  });

  it("names the files in conflict, whatever the repository's attributes say of merging them", async () => {
    const { commit, pack } = await served();
    await commit({ ...STACK, ...lines('a', 'b'), '.gitattributes': '* merge=union\n' });
    const head = await commit(lines('proposed', 'b'), 'change');
    const base = await commit(lines('rival', 'b'));
    expect((await failureOf(pack(head, undefined, base))).message).toBe('Both changed "modules/a/main.tf".');
  });

  it('refuses commits without a common ancestor', async () => {
    const { folder, commit, pack } = await served();
    const base = await commit(STACK);
    const head = git(folder, 'commit-tree', '-m', 'Unrelated', 'main^{tree}');
    git(folder, 'branch', 'unrelated', head);
    expect((await failureOf(pack(head, undefined, base))).message).toBe('They have no commit in common.');
  });
});
