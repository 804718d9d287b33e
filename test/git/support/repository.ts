import { execFileSync } from 'node:child_process';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { gunzipSync } from 'node:zlib';
import { git } from '../../../libs/sources/test/support.js';
import type { Files } from '../../support/stacks.js';
import { temporaryDirectory, writeStackFiles } from '../../support/stack-files.js';

/** A real repository, and the server's side of git's smart HTTP protocol for it. */
export function localRepository() {
  const folder = temporaryDirectory();
  git(folder, 'init', '--quiet', '--initial-branch=main');
  const headOf = (branch: string) => git(folder, 'for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);
  return {
    folder,
    headOf,
    /** A new branch starts from main. */
    commit: async (files: Files, branch = 'main') => {
      if (headOf('main')) git(folder, 'checkout', '--quiet', ...(headOf(branch) ? [branch] : ['-b', branch, 'main']));
      await writeStackFiles(files, folder);
      git(folder, 'add', '--all');
      git(folder, 'commit', '--quiet', '--allow-empty', '--message=Change');
      return headOf(branch);
    },
    /** The commit that a host makes to try a merge, which is on no branch. */
    trialMerge: (branch: string) =>
      git(folder, 'commit-tree', '-p', 'main', '-p', branch, '-m', 'Merge', git(folder, 'merge-tree', 'main', branch)),
    parentsOf: (sha: string) => git(folder, 'rev-parse', `${sha}^@`).split('\n'),
    changedFiles: (branch: string) => git(folder, 'diff', '--name-only', `main...${branch}`).split('\n'),
    serve: ({ method, headers }: IncomingMessage, body: Buffer, response: ServerResponse) => {
      const isGreeting = method === 'GET';
      const args = ['upload-pack', '--stateless-rpc', ...(isGreeting ? ['--advertise-refs'] : []), folder];
      const output = execFileSync('git', args, {
        input: headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body,
        env: { PATH: process.env.PATH, GIT_PROTOCOL: 'version=2' },
      });
      const type = `application/x-git-upload-pack-${isGreeting ? 'advertisement' : 'result'}`;
      response.writeHead(200, { 'content-type': type }).end(output);
    },
  };
}
