import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { SELF_APPROVING } from '../access/support.js';
import { echo, stackOf } from './snippets.js';
import { collect } from '../support/cli.js';
import { useInProcess } from '../support/in-process.js';
import { applied, approve, changesOf, settled } from '../support/stacks.js';

const here = useInProcess();

it('lets no rule approve a destroy that somebody asked for', async () => {
  await here.startWorker();
  const stack = await here.stack();
  const files = SELF_APPROVING;
  applied(await stack.run(files));
  expect(await stack.run(files, { operation: 'destroy' })).toMatchObject({ status: 'awaiting_approval' });
  applied(await stack.destroy(files));
});

it('needs no approval for a plan without changes', async () => {
  await here.startWorker();
  const stack = await here.stack();
  applied(await stack.apply(stackOf(echo('a'))));
  expect(await stack.run(stackOf(echo('a')))).toMatchObject({ status: 'applied', changed: false });
});

it('destroys a deleted deployment with its last configuration, and only if a person approves', async () => {
  await here.startWorker();
  const stack = await here.stack();
  const always = 'orchestrate "auto_approve" "always" {\ncheck {\ncondition = true\nreason = "No."\n}\n}\n';
  const withDeployments = (components: string, blocks: string) => stackOf(components, { 'main.tfdeploy.hcl': blocks });
  applied(await stack.run(withDeployments(echo('old'), `${always}deployment "gone" {}`)));

  const next = withDeployments(echo('new'), `${always}deployment "test" {}`);
  const started = await stack.start(next, { autoApprove: true });
  const [kept, gone] = await Promise.all(started.map((run) => settled(stack.client, run)));
  applied(kept!);
  expect(gone).toMatchObject({ deployment: 'gone', destroy: true, status: 'awaiting_approval' });
  expect(changesOf(applied(await approve(stack.client, gone!)))).toEqual(['component.old terraform_data.this delete']);
  expect(await stack.start(next, { operation: 'plan' })).toMatchObject([{ deployment: 'test' }]);
});

describe('a rollout', () => {
  async function rollOut(settings: string, onApply: () => unknown) {
    const stack = await here.stack();
    await here.startWorker({ before: ({ task }) => task.kind === 'apply' && onApply() });
    const deployments = [0, 1, 2].map(
      (index) => `deployment "d${index}" { deployment_group = deployment_group.all }\n`,
    );
    const files = stackOf(echo('a'), {
      'main.tfdeploy.hcl': `deployment_group "all" {\n${settings}\n}\n${deployments.join('')}`,
    });
    const started = await stack.start(files, { autoApprove: true });
    const runs = await Promise.all(started.map((run) => settled(stack.client, run)));
    const jobs = (await Promise.all(runs.map(({ id }) => collect(stack.client.jobs(id))))).flat();
    return { runs, jobs: (kind: string) => jobs.filter((job) => job.kind === kind) };
  }

  it.each([0, 1])('stops once more than %i of its deployments have failed', async (tolerance) => {
    const { runs, jobs } = await rollOut(`failure_tolerance = ${tolerance}`, () => 'fail');
    expect(jobs('apply')).toHaveLength(tolerance + 1);
    expect(runs.filter(({ status }) => status === 'cancelled')).toHaveLength(2 - tolerance);
  });

  it('applies one deployment at a time if it tolerates no failure', async () => {
    const { runs, jobs } = await rollOut('failure_tolerance = 0', () => sleep(500));
    runs.forEach(applied);
    const times = jobs('apply')
      .sort((a, b) => a.startedAt!.localeCompare(b.startedAt!))
      .flatMap(({ startedAt, finishedAt }) => [startedAt, finishedAt]);
    expect(times).toEqual(times.toSorted((a, b) => Date.parse(a!) - Date.parse(b!)));
  });

  it('plans a deployment only in its turn if eager_plan is off', async () => {
    const { jobs } = await rollOut('failure_tolerance = 0\n eager_plan = "off"', () => 'fail');
    expect(jobs('plan')).toHaveLength(1);
  });
});
