import { describe, expect, it, vi } from 'vitest';
import { ProblemError, Run } from '#contracts';
import { folderWith, launch, stackd } from './support/command-line.js';
import { scriptedRuns } from './support/scripted-runs.js';

describe('without a terminal', () => {
  it('creates the stack, prints plain lines and the plan, and ends with the outputs', async () => {
    const { api, url, runs } = await scriptedRuns('dev');
    const step = { type: 'resource', component: 'component.net', address: 'aws_vpc.main', action: 'create' } as const;
    runs[0].become('queued', 'Waiting for a worker.').planRound('applying');
    runs[0].emit({ ...step, step: 'finished', id: 'vpc-1', seconds: 62 }).become('applied');
    const { status, stdout } = await stackd(['apply', folderWith(), '--auto-approve', '--deployment', 'dev'], { url });
    expect(status).toBe(0);
    expect(stdout).toBe(`Created stack shop.
[dev] queued: Waiting for a worker.
[dev] planning

Plan for deployment dev

── component.net

  # aws_vpc.main will be created
  + resource "aws_vpc" "main" {
      + name = "dev"
    }

Plan: 1 to add, 0 to change, 0 to destroy.

[dev] applying
[dev] component.net: created aws_vpc.main after 1m02s [id=vpc-1]

dev: applied, 1 added, 0 changed, 0 destroyed (run-dev)

Outputs of dev:
  host = "dev.example"
  password = (sensitive value)
`);
    const request = { configurationId: 'c', operation: 'apply', deployments: ['dev'], autoApprove: true };
    expect(api.calls('POST /v1/stacks/shop/runs').map(({ body }) => body)).toEqual([request]);
  });

  it('exits with 2 under --detailed-exitcode only when there are changes', async () => {
    const { url, runs } = await scriptedRuns('dev');
    const plan = async (...flags: string[]) => (await stackd(['plan', folderWith(), ...flags], { url })).status;
    runs[0].planRound('planned');
    expect([await plan(), await plan('--detailed-exitcode')]).toEqual([0, 2]);
    runs[0].run.changed = false;
    expect(await plan('--detailed-exitcode')).toBe(0);
  });

  it('leaves a plan waiting and says how to approve it, even under --auto-approve', async () => {
    const { url, runs } = await scriptedRuns('dev', 'old');
    runs[0].planRound('applied');
    runs[1].planRound('awaiting_approval');
    const { status, json } = await stackd(['apply', folderWith(), '--auto-approve', '--json'], { url });
    expect(status).toBe(1);
    expect(json().runs).toMatchObject(runs.map(({ run }) => run));
    expect(json().diagnostics).toMatchObject([{ detail: expect.stringContaining('stackd run approve run-old') }]);
  });

  it('does not wait for ever on runs that queue behind a plan left waiting', async () => {
    const { url, runs } = await scriptedRuns('dev', 'prod');
    runs[0].planRound('awaiting_approval');
    runs[1].become('queued', 'Waiting for dev.');
    const { status, stdout, stderr } = await stackd(['apply', folderWith()], { url });
    expect(status).toBe(1);
    expect(stdout).toContain('prod: queued: Waiting for dev.');
    expect(stderr).toContain('Runs were left queued');
  });

  it('passes over an approval that was given before it began to follow', async () => {
    const { url, runs } = await scriptedRuns('dev');
    runs[0].planRound('awaiting_approval').become('applied');
    expect((await stackd(['run', 'follow', 'run-dev'], { url })).status).toBe(0);
  });

  it('reports a failure that deployments share once', async () => {
    const { url, runs } = await scriptedRuns('dev', 'prod');
    for (const each of runs) {
      each.run.diagnostics.push({ severity: 'error', summary: 'Denied', detail: 'Ask.', component: 'component.net' });
      each.become('failed');
    }
    const { status, stderr } = await stackd(['apply', folderWith()], { url });
    expect(status).toBe(1);
    expect(stderr).toBe('\nError: Denied\n  in component.net, in deployments dev, prod\nAsk.\n');
  });

  it('gives the diagnostics of a refused upload', async () => {
    const { api, url } = await scriptedRuns('dev');
    const diagnostics = [{ severity: 'error' as const, summary: 'Cycle', detail: 'a, b, a' }];
    api.routes['POST /v1/stacks/shop/configurations'] = () => {
      throw new ProblemError('invalid_configuration', 'It has errors.', diagnostics);
    };
    const { status, json } = await stackd(['destroy', folderWith(), '--json'], { url });
    expect([status, json()]).toEqual([1, { diagnostics, runs: [] }]);
  });

  it('follows 500 deployments at once through a restart of the server', async () => {
    const { api, url, runs } = await scriptedRuns(...Array.from({ length: 500 }, (_, index) => `d${index}`));
    const warnings = vi.spyOn(process, 'emitWarning');
    for (const run of runs) run.become('queued');
    const command = launch(['apply', folderWith(), '--auto-approve', '--json'], { url });
    await command.sees('] queued', 500);
    await api.stop();
    for (const run of runs) run.planRound('applied');
    await api.start();
    const { status, json, stderr } = await command.done;
    expect(status).toBe(0);
    expect(Run.array().parse(json().runs)).toMatchObject(runs.map(({ run }) => run));
    expect(stderr.match(/] queued/g)).toHaveLength(500);
    expect(warnings).not.toHaveBeenCalled();
  });
});

describe('Ctrl-C', () => {
  it('cancels gracefully and follows the run to its end, even if a launcher repeats the signal', async () => {
    const { api, url, runs } = await scriptedRuns('dev');
    runs[0].planRound('applying');
    const command = launch(['apply', folderWith()], { url });
    await command.sees('[dev] applying');
    command.interrupt();
    command.interrupt();
    await vi.waitUntil(() => api.calls('POST /v1/runs/run-dev/cancel').length > 0, { timeout: 30_000 });
    runs[0].become('cancelled');
    expect(await command.done).toMatchObject({ status: 1, stdout: expect.stringContaining('dev: cancelled') });
    expect(api.calls('POST /v1/runs/run-dev/cancel').map(({ body }) => body)).toEqual([{}]);
  });

  it('cancels runs that were still being started', async () => {
    const { api, url, runs } = await scriptedRuns('dev');
    const command = launch(['apply', folderWith()], { url });
    api.routes['POST /v1/stacks/shop/runs'] = () => (command.interrupt(), { runs: [runs[0].run] });
    api.routes['POST /v1/runs/run-dev/cancel'] = () => runs[0].become('cancelled').run;
    expect((await command.done).stdout).toContain('dev: cancelled');
  });

  it('leaves the second time, saying how to force', async () => {
    const { url, runs } = await scriptedRuns('dev');
    runs[0].planRound('applying');
    const command = launch(['apply', folderWith(), '--json'], { url });
    await command.sees('[dev] applying');
    const pressing = setInterval(command.interrupt, 50);
    const { status, json } = await command.done;
    clearInterval(pressing);
    expect(status).toBe(1);
    expect(json()).toMatchObject({
      diagnostics: [{ detail: expect.stringContaining('stackd run cancel --force run-dev') }],
      runs: [{ status: 'applying' }],
    });
  });

  it('leaves a run alone that it only watches', async () => {
    const { api, url, runs } = await scriptedRuns('dev');
    runs[0].planRound('applying');
    const command = launch(['run', 'follow', 'run-dev'], { url });
    await command.sees('[dev] applying');
    command.interrupt();
    expect((await command.done).stderr).toContain('The run goes on');
    expect(api.calls('POST /v1/runs/run-dev/cancel')).toEqual([]);
  });
});
