import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { identifyEngine } from '#engine';
import { tools } from '../../../test/support/tools.js';
import { type Bench, startBench } from './support/bench.js';
import { archiveOf, Component, resultOf } from './support/component.js';
import { fakeEngine } from './support/fake-engine.js';

const path = fakeEngine();
const engine = await identifyEngine(path);

let bench: Bench;
let workDir: string;
beforeAll(async () => {
  bench = await startBench();
  ({ workDir } = await bench.startWorker({ pool: 'default', engines: [path] }));
});
afterAll(() => bench.stop());

/** Plans a large upload again and again. Each job tells what it finds, and then runs `script`. */
async function planner(script: string) {
  const files = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`other/${n}.txt`, 'first']));
  const report = 'echo "found $(cat ../other/0.txt) among $(ls ../other | wc -l), born $(stat -c %z ../other/1.txt)."';
  const archiveId = await archiveOf(bench, { ...files, 'app/main.tf': '', 'app/plan.sh': `${report}\n${script}` });
  const app = new Component(bench, engine, { module: '' });
  return async (runId: string) => {
    const job = await app.startPlan({ sources: { archiveId, stackDirectory: '.' } }, { runId });
    await resultOf(job, 'planned');
    const [, found, born] = /found (.*), born (.*)\./.exec(job.log)!;
    return { found, born };
  };
}
const thenPlan = `exec ${tools.terraform} "$@"`;

it('passes an untouched upload to the next job of its run only, and then removes it', async () => {
  const plan = await planner(thenPlan);
  const run = randomUUID();
  const first = await plan(run);
  expect([await plan(run), await plan(run)]).toEqual([first, first]);
  expect((await plan(randomUUID())).born).not.toBe(first.born);
  await expect.poll(() => readdirSync(workDir).filter((name) => !name.startsWith('.'))).toEqual([]);
});

it.each([
  [
    'rewrote a file and kept its time',
    'cp -p ../other/0.txt t; printf other > ../other/0.txt; touch -r t ../other/0.txt',
  ],
  ['added a file', 'touch ../other/new'],
  ['removed a file', 'rm ../other/5.txt'],
])('unpacks the upload afresh after a job that %s', async (_, script) => {
  const plan = await planner(`${script}\n${thenPlan}`);
  const run = randomUUID();
  expect([(await plan(run)).found, (await plan(run)).found]).toEqual(['first among 60', 'first among 60']);
});
