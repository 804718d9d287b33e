import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { createClient } from '@hey-api/openapi-ts';
import { expect, it } from 'vitest';
import { packUpload } from '#sources';
import { repository } from '../support/cli.js';
import { startProcess } from '../support/process.js';
import { temporaryDirectory, writeStackFiles } from '../support/stack-files.js';
import { useSharedDaemon } from '../support/stacks.js';
import { tools } from '../support/tools.js';
import { TWO_ROUNDS } from '../support/two-rounds.js';
import { compileAsUser } from '../support/typescript.js';

const daemon = useSharedDaemon();

async function printed(cwd: string, program: string, ...args: string[]) {
  const { url, token } = daemon.dev;
  const env = { STACKD_URL: url, STACKD_TOKEN: token, PATH: `${path.dirname(tools.jq)}:${process.env.PATH}` };
  const { status, stdout, stderr } = await startProcess(program, args, { cwd, env }).result();
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

it("applies a stack of two rounds with the docs' shell script", async () => {
  const [, script] = /```sh\n(.*?)```/s.exec(readFileSync(path.join(repository, 'docs/api.md'), 'utf8'))!;
  const stdout = await printed(await writeStackFiles(TWO_ROUNDS), 'sh', '-ec', script!);
  expect(stdout).toMatch(/\{"add":1,.*\n\{"add":1,.*\napplied\n\{"seconds":\{.*"value":1\}\}/);
});

it('applies the quick start with a client generated from the OpenAPI document', async () => {
  const folder = temporaryDirectory();
  const input: any = await (await fetch(`${daemon.dev.url}/openapi.json`)).json();
  writeFileSync(path.join(folder, 'package.json'), '{"type": "module"}');
  await createClient({
    input,
    output: { path: path.join(folder, 'sdk'), module: { extension: '.js' } },
    logs: { level: 'silent', file: false },
  });
  const { archive } = await packUpload(path.join(repository, 'examples/quickstart'));
  writeFileSync(path.join(folder, 'upload.tar.gz'), archive);
  copyFileSync(path.join(import.meta.dirname, 'generated-client.mts'), path.join(folder, 'main.mts'));

  await compileAsUser(folder, 'main.mts');
  expect(await printed(folder, process.execPath, 'main.mjs')).toBe('applied 3\n');
});
