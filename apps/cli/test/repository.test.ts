import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { expect, it } from 'vitest';
import { improvesOrigin, isSameOrigin, lastingOrigin } from '#contracts';
import { originOf } from '../src/repository.js';
import { folderWith } from './support/command-line.js';

const git = (cwd: string, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd, stdio: 'ignore' });

function checkout(...remotes: string[]) {
  const folder = folderWith();
  git(path.dirname(folder), 'init');
  remotes.forEach((url, index) => git(folder, 'remote', 'add', `remote${index}`, url));
  return folder;
}

it.each([
  ['https://github.com/acme/infra', 'git@github.com:Acme/infra.git', true],
  [
    'https://gitlab-ci-token:s3cr@t@gitlab.example.com/acme/infra.git',
    'ssh://git@work-alias:2222/acme/infra.git/',
    true,
  ],
  ['https://acme@dev.azure.com/acme/ops/_git/infra', 'git@ssh.dev.azure.com:v3/acme/ops/infra', true],
  ['https://github.com/acme/infra', 'https://github.com/acme/shop', false],
  ['/srv/git/one/infra.git', '/srv/git/two/infra.git', false],
])('takes %s and %s for one repository: %s', (first, second, isSame) => {
  const known = lastingOrigin(originOf(checkout(first))!);
  expect(isSameOrigin(known, originOf(checkout('https://github.com/fork/other', second))!)).toBe(isSame);
  expect(JSON.stringify(known)).not.toMatch(/s3cr|token/);
});

it('knows a repository without a remote in its worktrees, and by its remote once it has one', () => {
  const folder = checkout();
  const known = originOf(folder)!;
  expect(isSameOrigin(known, originOf(checkout())!)).toBe(false);
  expect(isSameOrigin(known, originOf(path.dirname(folder))!)).toBe(false);

  const linked = path.join(folderWith(), 'linked');
  git(folder, 'add', '.');
  git(folder, 'commit', '-m', 'First');
  git(folder, 'worktree', 'add', linked);
  expect(originOf(path.join(linked, 'shop'))).toEqual(known);

  git(folder, 'remote', 'add', 'origin', 'https://github.com/acme/infra');
  expect(improvesOrigin(known, originOf(folder)!)).toBe(true);
  expect(improvesOrigin(known, originOf(checkout('https://github.com/acme/infra'))!)).toBe(false);
});
