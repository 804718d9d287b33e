import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { identifyEngine } from '#engine';
import { startProcess } from '../../../test/support/process.js';
import { temporaryDirectory } from '../../../test/support/stack-files.js';
import { engines } from '../../../test/support/tools.js';
import { type Bench, startBench } from './support/bench.js';
import { Component, provisioned, resultOf, until } from './support/component.js';

const releases = await Promise.all(engines.map(({ path }) => identifyEngine(path)));
const BUILT_WORKER = `await (await import('#worker')).startWorker(JSON.parse(process.argv[1]))`;

let bench: Bench;
beforeAll(async () => void (bench = await startBench()));
afterAll(() => bench.stop());

function liveMembersOf(group: string) {
  const processes = execFileSync('ps', ['-A', '-o', 'pgid=,stat=']).toString().split('\n');
  return processes.filter((line) => new RegExp(`^\\s*${group}\\s+[^Z\\s]`).test(line));
}

describe.concurrent.each(releases)('kill -9 of a worker on $name', (engine) => {
  it('leaves no process, names both resources, and lets a successor deliver the state and go on', async () => {
    const settings = bench.settings({ pool: engine.name, engines: [engine.path], logLevel: 'info' });
    const worker = startProcess(process.execPath, [
      '--input-type=module',
      '-e',
      BUILT_WORKER,
      JSON.stringify(settings),
    ]);
    const groupFile = join(temporaryDirectory(), 'group');
    const slow = provisioned(
      'slow',
      `ps -o pgid= -p $$ > ${groupFile}; echo waiting; sleep 100`,
      'input = terraform_data.quick.id',
    );
    const module = `resource "terraform_data" "quick" {}\n${slow}`;
    const app = new Component(bench, engine, { module }, { pool: settings.pool });

    await app.plan();
    const refuse = (call: string) => (call === 'POST state' ? 'unavailable' : undefined);
    const job = await app.startApply({}, { refuse });
    await until(() => job.log.includes('(local-exec): waiting'));
    const group = readFileSync(groupFile, 'utf8').trim();
    expect(liveMembersOf(group).length).toBeGreaterThan(2);
    await worker.kill();

    await until(() => liveMembersOf(group).length === 0);
    expect(job.events).toMatchObject([
      { address: 'terraform_data.quick', step: 'started' },
      { address: 'terraform_data.quick', step: 'finished', id: expect.any(String) },
      { address: 'terraform_data.slow', step: 'started' },
    ]);
    const lines = worker
      .output()
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(lines).toContainEqual(expect.objectContaining({ jobId: job.id, runId: 'run' }));
    const marker = readFileSync(join(settings.workDir, app.directoryName, 'unfinished-apply.json'), 'utf8');
    expect(marker).not.toContain(job.credential);

    await bench.startWorker({ ...settings, logLevel: 'silent' });
    expect(existsSync(join(settings.workDir, app.directoryName))).toBe(false);
    expect(readdirSync(join(settings.workDir, '.workers'))).toHaveLength(1);
    // OpenTofu writes its state only every 20 seconds, so there the journal is all that is certain.
    if (engine.name === 'terraform') expect(app.resourceNames).toContain('quick');
    expect((await app.plan()).changed).toBe(true);
  });
});

it.concurrent.each(releases)('stores what $name had made when its apply is cancelled', async (engine) => {
  const { pool } = await bench.startWorker({ engines: [engine.path] });
  const slow = provisioned('slow', 'echo waiting; exec sleep 100', 'input = terraform_data.quick.id');
  const app = new Component(bench, engine, { module: `resource "terraform_data" "quick" {}\n${slow}` }, { pool });
  await app.plan();
  const job = await app.startApply({}, { leaseSeconds: 1.5 });
  await until(() => job.log.includes('(local-exec): waiting'));
  job.stop = 'interrupt';

  expect((await resultOf(job, 'failed')).diagnostics.at(-1)!.detail).toBe('The job was cancelled.');
  expect(app.state.resources).toMatchObject([{ name: 'quick' }, { name: 'slow', instances: [{ status: 'tainted' }] }]);
});
