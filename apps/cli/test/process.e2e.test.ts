import { expect, it } from 'vitest';
import { accessTo, stackd } from '../../../test/support/cli.js';
import { scriptedApi } from '../../../test/support/scripted-api.js';
import { temporaryDirectory } from '../../../test/support/stack-files.js';
import { folderWith } from './support/command-line.js';
import { scriptedRuns } from './support/scripted-runs.js';

it("loads no package and no command's code for --help", async () => {
  const { stdout, stderr } = await stackd(['--help'], { env: { NODE_DEBUG: 'esm' } });
  expect(stdout).toContain('Usage: stackd');
  expect(stderr).toContain('dist/cli/cli.js');
  expect(stderr).not.toMatch(/node_modules|dist\/libs|dist\/cli\/(deploy|session|failure)-/);
});

it('writes all of a large document to a pipe, also when it fails', async () => {
  const { url, runs } = await scriptedRuns('dev');
  const detail = 'x'.repeat(4_000_000);
  runs[0].run.diagnostics.push({ severity: 'error', summary: 'Long', detail });
  runs[0].become('failed');
  const { status, json } = await accessTo(url, 'secret').cli(['apply', folderWith(), '--json']);
  expect([status, json.runs[0].diagnostics[0].detail.length]).toEqual([1, detail.length]);
});

it('says how to start a daemon when there is none', async () => {
  const { status, stderr } = await stackd(['workers'], { env: { STACKD_DATA_DIR: temporaryDirectory() } });
  expect([status, stderr]).toEqual([1, expect.stringContaining('Start one with "stackd dev"')]);
});

it('says so when the server refuses the token', async () => {
  const problem = { type: 'about:blank', title: 'No', status: 401, code: 'unauthenticated', detail: 'Unknown token.' };
  const { url } = await scriptedApi({
    'GET /v1/workers': (_request, response) => void response.writeHead(401).end(JSON.stringify(problem)),
  });
  expect((await accessTo(url, 'wrong').cli(['workers'])).stderr).toContain('Set STACKD_TOKEN');
});
