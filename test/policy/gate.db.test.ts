import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import type { Run, StartRuns } from '#contracts';
import { person, SELF_APPROVING, stackWithIdentity, uniqueName } from '../access/support.js';
import { followingOn, moduleWith } from '../git/support/followed-stack.js';
import { github } from '../git/support/github.js';
import { echo, keysOnceApplied, stackOf } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { gate } from '../support/cloud.js';
import { useInProcess } from '../support/in-process.js';
import { writeStackFiles } from '../support/stack-files.js';
import { applied, approve, settled, type TestStack } from '../support/stacks.js';

const here = useInProcess();
const follow = followingOn(() => here.servers);

const DENIED = { status: 'awaiting_approval', denied: true, approvals: [] };

/** The scripted worker denies a module that holds the word. Every module here holds `terraform_data`. */
async function forbid(stack: { name: string } | null, word = 'terraform_data', name = uniqueName('policy')) {
  const { policies } = here.server.client;
  const modules = [{ path: 'main.rego', text: `package main\ndeny contains "${word}"` }];
  await policies.set(name, { stacks: stack && [stack.name], modules });
  onTestFinished(() => policies.delete(name).catch(() => {}));
  return name;
}

async function auditOf({ name }: TestStack, action: string) {
  return collect(here.server.client.access.audit({ stack: name, action }));
}

async function expectStopped(stack: TestStack, run: Run) {
  expect(run).toMatchObject(DENIED);
  await expect(stack.client.approve(run.id, {})).rejects.toMatchObject({ code: 'policy_denied' });
  await here.tick();
  expect(await stack.jobs(run, 'apply')).toEqual([]);
}

describe('a denial', () => {
  it('stops --auto-approve, and no apply token is minted until an override and an approval', async () => {
    await here.startWorker();
    const stack = await here.stack();
    const policy = await forbid(stack);
    const operations = async () =>
      (await auditOf(stack, 'identity.minted')).map(({ details }) => String(details.subject).split(':').at(-1));

    const run = await stack.apply(stackWithIdentity());
    await expectStopped(stack, run);
    expect(run.reason).toBe(`Denied by policy "${policy}".`);
    expect(await operations()).toEqual(['plan']);

    const admin = await person(here.server, 'admin', stack);
    const { stdout } = await here.server.cli(['run', 'override', run.id, '--reason', 'An outage.'], admin);
    expect(stdout).toContain(`stackd run approve ${run.id}`);
    await here.tick();
    const overridden = await stack.client.run(run.id);
    expect(overridden).toMatchObject({ ...DENIED, denied: false, overrides: [{ round: 1, actor: admin.actor }] });
    expect(await operations()).toEqual(['plan']);

    applied(await approve(stack.client, overridden));
    expect(new Set(await operations())).toEqual(new Set(['plan', 'apply']));
    expect(await auditOf(stack, 'run.denied')).toMatchObject([{ details: { run: run.id, policies: policy } }]);
    expect(await auditOf(stack, 'run.overridden')).toMatchObject([
      { actor: admin.actor, details: { reason: 'An outage.' } },
    ]);
  });

  it("stops the configuration's own rule", async () => {
    await here.startWorker();
    const stack = await here.stack();
    await forbid(null);
    await expectStopped(stack, await stack.run(SELF_APPROVING));
  });

  it.each<[string, Partial<StartRuns>, string]>([
    ['a destroy', { operation: 'destroy' }, 'destroy'],
    ['--component', { include: ['component.a'] }, 'A change'],
    ['--exclude', { exclude: ['component.b'] }, 'A change'],
    ['--changed-only', { changedOnly: true }, 'A change'],
    ['a refresh', { refreshOnly: true }, 'terraform_data'],
  ])('stops %s', async (_, request, word) => {
    await here.startWorker();
    const stack = await here.stack();
    const files = stackOf(echo('a') + echo('b'));
    applied(await stack.apply(files));
    await forbid(stack, word);
    const changed = { ...files, 'echo/more.tf': '# A change' };
    // Twice, since a denied plan must leave nothing that lets the next one skip it.
    for (const _attempt of [1, 2])
      await expectStopped(stack, await stack.run(changed, { autoApprove: true, ...request }));
  });

  it('stops a push to git that is approved in advance, and fails a pull request with its messages', async () => {
    const worker = await here.startWorker();
    const { client, stack, first, push, propose, statusOf, commentsOn } = await follow(github, {
      git: { autoApprove: true },
    });
    applied(await settled(client, first.run));
    const policy = await forbid(stack, 'public');

    const pushed = await push(moduleWith('public'));
    await expectStopped(stack, await settled(client, pushed.run));
    const { task } = worker.claimed.at(-1)!;
    expect(task).toMatchObject({ inspection: { origin: { stack: stack.name, commit: pushed.sha } } });
    const failure = { state: 'failure', description: '1 deployment: 1 denied by policy.' };
    await expect.poll(() => statusOf(pushed)).toMatchObject(failure);

    const proposed = await propose(1, moduleWith('public too'));
    await expect.poll(() => statusOf(proposed)).toMatchObject(failure);
    await expect
      .poll(() => commentsOn(1).join())
      .toContain(`Denied by policy ${policy} (main.deny) in component.app:\n  No public.`);
  });

  it('stops a later round, whatever was overridden in the first', async () => {
    await here.startWorker({ answer: keysOnceApplied });
    const stack = await here.stack();
    await forbid(stack);
    const first = await stack.apply(stackOf(echo('a') + echo('b', '1', 'for_each = toset([component.a.id])')));
    const admin = await person(here.server, 'admin', stack);
    await admin.client.policies.override(first.id, { reason: 'Only the first.' });
    const second = await approve(stack.client, first);
    expect(second).toMatchObject({ status: 'awaiting_approval', denied: true, rounds: 2 });
    await expect(stack.client.approve(second.id, {})).rejects.toMatchObject({ code: 'policy_denied' });
    expect(await stack.jobs(second, 'apply')).toEqual(['component.a']);
  });

  it('fails a run that only plans, and leaves drift checks and other stacks alone', async () => {
    const worker = await here.startWorker();
    const [stack, other] = [await here.stack(), await here.stack()];
    const files = stackOf(echo('a'));
    applied(await stack.apply(files));
    await forbid(stack);
    expect(await stack.plan(files)).toMatchObject({ status: 'failed', denied: true });

    worker.claimed.length = 0;
    const [check] = (await stack.client.checkDrift(stack.name)).runs;
    expect(await settled(stack.client, check!)).toMatchObject({ status: 'planned' });
    applied(await other.apply(files));
    expect(worker.claimed.filter(({ task }) => 'inspection' in task)).toEqual([]);
  });

  it('is overridden by no approver, no author and no uploader, and never without a reason', async () => {
    await here.startWorker();
    const stack = await here.stack();
    await forbid(stack);
    const [approver, author, third] = await Promise.all(
      (['approve', 'admin', 'admin'] as const).map((role) => person(here.server, role, stack)),
    );
    const { id: configurationId } = await stack.upload(stackOf(echo('a')));
    const { runs } = await author!.client.startRuns(stack.name, { configurationId, operation: 'apply' });
    const { id } = await settled(stack.client, runs[0]!);
    for (const { client } of [approver!, author!, stack])
      await expect(client.policies.override(id, { reason: 'Please.' })).rejects.toMatchObject({ code: 'forbidden' });
    const { policies } = third!.client;
    await expect(policies.override(id, { reason: ' ' })).rejects.toMatchObject({ code: 'invalid_request' });
    await expect(policies.override(id, { reason: 'Yes.', round: 2 })).rejects.toThrow('round 1, not 2');
    expect(await stack.client.run(id)).toMatchObject(DENIED);
  });
});

describe('a policy that is set', () => {
  it('while a plan waits makes it stale, unless its content is the same', async () => {
    await here.startWorker();
    const stack = await here.stack();
    const name = await forbid(stack, 'absent');
    const [kept, files] = [await stack.run(stackOf(echo('a'))), stackOf(echo('a') + echo('b'))];
    await forbid(null, 'absent', name);
    applied(await approve(stack.client, kept));

    const { id } = await stack.run(files);
    await forbid(stack, 'terraform_data', name);
    await expect(stack.client.approve(id, {})).rejects.toMatchObject({ code: 'plan_stale' });
    const reason = `This plan was made before the latest change to policy "${name}". Start a new run.`;
    await expect.poll(() => stack.client.run(id)).toMatchObject({ status: 'stale', reason });
  });

  it('after the approval, while the run waits for its turn, keeps it from applying', async () => {
    const { open, opened } = gate();
    const worker = await here.startWorker({ before: ({ task }) => task.kind === 'apply' && opened });
    const stack = await here.stack();
    const members = ['a', 'b'].map((name) => `deployment "${name}" { deployment_group = deployment_group.all }\n`);
    const deployments = `deployment_group "all" { failure_tolerance = 0 }\n${members.join('')}`;
    const runs = await stack.start(stackOf(echo('a'), { 'main.tfdeploy.hcl': deployments }), { autoApprove: true });
    const statuses = async () => (await collect(stack.client.runs(stack.name))).map(({ status }) => status).sort();
    await expect.poll(statuses).toEqual(['applying', 'approved']);
    await forbid(stack);
    open();
    await Promise.all(runs.map((run) => settled(stack.client, run)));
    expect(await statuses()).toEqual(['applied', 'stale']);
    expect(worker.applied).toHaveLength(1);
  });

  it('while a round is planned has it planned again', async () => {
    const stack = await here.stack();
    let setting: Promise<unknown> | undefined;
    await here.startWorker({ before: () => (setting ??= forbid(stack)) });
    const run = await stack.apply(stackOf(echo('a')));
    await expectStopped(stack, run);
    expect(await stack.jobs(run, 'plan')).toHaveLength(2);
  });
});

describe('stackd policy', () => {
  const RULE = 'package main\ndeny contains "x"\n';

  it('stores the rules and data of a folder, whichever system saved them, and keeps its stacks', async () => {
    const { cli, client } = here.server;
    const files = { 'a.rego': RULE, 'lib/b.rego': 'package lib\n', 'a_test.rego': '?', '.git/c.json': '?' };
    const folder = await writeStackFiles({ ...files, 'limits/sizes.yaml': 'max: 3\n' });
    const set = async (dir: string, ...flags: string[]) =>
      JSON.parse((await cli(['policy', 'set', 'sizes', dir, '--json', ...flags])).stdout);
    const first = await set(folder, '--stack', 'shop', '--stack', 'bank');
    expect(first).toMatchObject({
      modules: [{ path: 'a.rego' }, { path: 'lib/b.rego' }],
      data: [{ path: 'limits/sizes.yaml', text: await readFile(path.join(folder, 'limits/sizes.yaml'), 'utf8') }],
    });
    const windows = { ...files, 'a.rego': `\uFEFF${RULE.replaceAll('\n', '\r\n')}` };
    const again = await set(
      await writeStackFiles(windows),
      '--data',
      await writeStackFiles({ 'limits/sizes.yaml': 'max: 3\r\n' }),
    );
    expect(again).toMatchObject({ digest: first.digest, stacks: ['bank', 'shop'] });

    const [reader, stranger] = await Promise.all(
      ['shop', 'other'].map((name) => person(here.server, 'admin', { name })),
    );
    expect(await collect(reader!.client.policies.list())).toMatchObject([{ name: 'sizes', stacks: ['shop'] }]);
    await expect(stranger!.client.policies.get('sizes')).rejects.toMatchObject({ code: 'not_found' });
    await expect(reader!.client.policies.delete('sizes')).rejects.toMatchObject({ code: 'forbidden' });
    expect((await cli(['policy', 'show', 'sizes'])).stdout).toContain('── limits/sizes.yaml\nmax: 3');
    expect((await cli(['policy', 'delete', 'sizes'])).status).toBe(0);
    expect((await cli(['policy', 'list'])).stdout).toBe('There are no policies.\n');
    expect(await collect(client.access.audit({ action: 'policy.deleted' }))).toContainEqual(
      expect.objectContaining({ details: { policy: 'sizes' } }),
    );
  });

  it.each([
    [{ 'a.rego': 'package aws.s3\ndeny contains "x"' }, 'but these do: aws.s3. Choose among them with --namespace'],
    [{ 'a.rego': 'package main\n# deny nothing\nallow := true' }, 'No file has a deny, violation or warn rule.'],
    [{ 'a.rego': 'deny contains "x"' }, '"a.rego" has no "package" line.'],
    [{ 'README.md': '' }, 'There is no .rego file in'],
  ])('refuses %j, which would pass every plan', async (files, error) => {
    const { status, stderr } = await here.server.cli(['policy', 'set', 'empty', await writeStackFiles(files)]);
    expect([status, stderr]).toEqual([1, expect.stringContaining(error)]);
  });

  it.each(['../a.rego', '/a.rego', 'a//b.rego', 'a.sh'])('refuses the path %s', async (name) => {
    const set = here.server.client.policies.set('paths', { modules: [{ path: name, text: RULE }] });
    await expect(set).rejects.toMatchObject({ code: 'invalid_request' });
  });
});

it('starts a run with planJson or debug only for those who may read secrets', async () => {
  const stack = await here.stack({ pool: 'idle' });
  const { client } = await person(here.server, 'admin', stack);
  const { id: configurationId } = await stack.upload(stackOf(echo('a')));
  for (const kept of [{ planJson: true }, { debug: true }]) {
    const starting = client.startRuns(stack.name, { configurationId, operation: 'plan', ...kept });
    await expect(starting).rejects.toThrow('takes the permission to read secrets');
  }
});
