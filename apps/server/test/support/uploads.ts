import { execFileSync } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import { create as createTar } from 'tar';
import { writeStackFiles } from '../../../../test/support/stack-files.js';
import type { TestServer } from './server.js';

type Files = Record<string, string | Uint8Array>;

export const component = (source: string) => `component "app" {\n  source = "${source}"\n}\n`;
export const stackUsing = (source: string) => ({
  'main.tfcomponent.hcl': component(source),
  'main.tfdeploy.hcl': 'deployment "dev" {}\ndeployment "prod" {}\n',
});
export const VALID = { ...stackUsing('./app'), 'app/main.tf': '' };

export const packFolder = (cwd: string) => createTar({ gzip: true, cwd }, ['.']).concat();
export const pack = async (files: Files) => packFolder(await writeStackFiles(files));

export function upload(server: TestServer, stack: string, body: Uint8Array, query = '') {
  const headers = { 'content-type': 'application/gzip' };
  return server.call(`POST /v1/stacks/${stack}/configurations${query}`, { body, headers });
}

/** Its commits are tagged v1, v2 and so on. */
export async function gitRepository(...commits: Files[]) {
  const cwd = await writeStackFiles({});
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', ...args], { cwd });
  let count = 0;
  async function commit(files: Files) {
    await writeStackFiles(files, cwd);
    git('add', '.');
    git('commit', '--quiet', '--message', 'Change a module');
    git('tag', `v${++count}`);
  }
  git('init', '--quiet');
  for (const files of commits) await commit(files);
  return { address: `git::${pathToFileURL(cwd).href}`, commit, remove: () => rm(cwd, { recursive: true }) };
}
