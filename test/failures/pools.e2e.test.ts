import { describe, expect, it } from 'vitest';
import { componentUsing, DrivenStack, oneComponent, until } from '../support/runs.js';
import { logLines, useInstallation, withEngineScript } from './installation.js';

const here = useInstallation({ STACKD_LEASE_SECONDS: '8' });

const kindsRunBy = (worker: { output(): string }) =>
  logLines(worker.output()).flatMap(({ msg, kind }) => (msg === 'Job started' ? [kind] : []));

const OTHER_RELEASE = 'echo Terraform v1.99.0';

const ZIPPED_AT_PLAN = {
  ...oneComponent(`
    data "local_command" "zip" {
      command   = "sh"
      arguments = ["-c", "echo made at plan > \${path.module}/code.zip"]
    }
    resource "terraform_data" "function" {
      input      = abspath("\${path.module}/code.zip")
      depends_on = [data.local_command.zip]
      provisioner "local-exec" { command = "cat \${self.input}" }
    }`),
  'main.tfcomponent.hcl': componentUsing('local'),
};

describe('pools', () => {
  it('plan and apply apart with one engine version and the same files, and say which worker is missing', async () => {
    const stack = await DrivenStack.create(
      here.server.client,
      { name: 'split', pool: 'r', applyPool: 'w' },
      ZIPPED_AT_PLAN,
    );
    const id = await stack.start({ autoApprove: false });
    const reason = () => until(async () => (await stack.client.run(id)).reason);
    expect(await reason()).toBe('Waiting for workers in pools "r" and "w" with one version of an engine.');

    const planner = await here.cluster.startWorker({ pool: 'r' });
    const { engine } = await stack.reach(id, 'awaiting_approval');
    const unfit = await here.cluster.startWorker({ pool: 'w', ...(await withEngineScript(OTHER_RELEASE)) });
    await stack.client.approve(id, {});
    expect(await reason()).toBe(`Waiting for a worker in pool "w" with Terraform ${engine!.version}.`);

    const applier = await here.cluster.startWorker({ pool: 'w' });
    await stack.reach(id, 'applied');
    expect([planner, unfit, applier].map(kindsRunBy)).toEqual([['plan'], [], ['apply']]);
    expect(await stack.log(id)).toContain('(local-exec): made at plan');

    // Both kinds of process log lines of JSON with the ids of runs and jobs.
    const ids = { runId: id, jobId: (await stack.jobs(id, 'apply'))[0]!.id };
    expect(logLines(applier.output())).toContainEqual(expect.objectContaining({ ...ids, msg: 'Job started' }));
    expect(logLines(here.server.output())).toContainEqual(expect.objectContaining({ ...ids, status: 'succeeded' }));
    expect(logLines(here.server.output())).toContainEqual(expect.objectContaining({ runId: id, status: 'applied' }));
  });
});
