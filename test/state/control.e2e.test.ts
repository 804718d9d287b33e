import { describe, expect, it, onTestFinished } from 'vitest';
import { person, SELF_APPROVING } from '../access/support.js';
import { ECHO, echo, output, stackOf, variable } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { descendantsOf } from '../support/process.js';
import { DrivenStack, oneComponent } from '../support/runs.js';
import { writeStackFiles } from '../support/stack-files.js';
import { applied, approve, changesOf, errorsOf, settled, useDaemon } from '../support/stacks.js';
import { audited, deploymentOf, echoState } from './support.js';

const daemon = useDaemon();

describe('replacing', () => {
  const many = (count: number) => ({ 'many/main.tf': `resource "terraform_data" "n" { count = ${count} }` });
  const components = `${echo('a')}${echo('b', '"y"')}component "many" { source = "./many" }`;
  const FILES = stackOf(components, many(2));

  it('takes exactly the resources named, and refuses what matches nothing or too much', async () => {
    const stack = await daemon.stack();
    applied(await stack.apply(FILES));
    const replace = ['component.b.terraform_data.this', 'terraform_data.n[1]'];
    const run = applied(await stack.run(FILES, { replace, autoApprove: true }));
    expect(changesOf(run)).toEqual([
      'component.b terraform_data.this delete,create',
      'component.many terraform_data.n[1] delete,create',
    ]);
    expect((await audited(stack, 'run.started')).at(-1)?.details['replace']).toEqual([
      'component.b.terraform_data.this',
      'component.many.terraform_data.n[1]',
    ]);

    for (const [address, cause] of [
      ['terraform_data.this', 'Name one: component.a.terraform_data.this, component.b.terraform_data.this.'],
      ['terraform_data.n', 'It has: component.many.terraform_data.n[0], component.many.terraform_data.n[1].'],
      ['component.c.terraform_data.this', 'has no resource component.c.terraform_data.this'],
      ['component.a', 'is not the address of a resource'],
    ]) {
      await expect(stack.start(FILES, { replace: [address] })).rejects.toThrow(cause);
    }
    await expect(stack.start(FILES, { replace, operation: 'destroy' })).rejects.toThrow(
      'cannot both destroy and replace',
    );
    const shrunk = await stack.run(stackOf(components, many(1)), { replace, autoApprove: true });
    expect(errorsOf(shrunk)).toMatchObject([{ summary: 'Nothing to replace', component: 'component.many' }]);
  });
});

describe('a refresh-only run', () => {
  it('leaves what is pending unapplied, and is approved by no rule', async () => {
    const stack = await daemon.stack();
    const withRule = (components: string) => ({ ...SELF_APPROVING, 'main.tfcomponent.hcl': components });
    applied(await stack.apply(withRule(echo('a'))));
    const { configurationId } = (await stack.client.deployment(deploymentOf(stack))).latestRun!;

    // In a normal plan, the new component's id would be a late value for the old one.
    const pending = withRule(echo('new') + echo('a', 'component.new.id') + output('id', 'component.a.id'));
    const waiting = await stack.run(pending, { refreshOnly: true });
    expect(waiting).toMatchObject({ status: 'awaiting_approval', mode: 'refresh-only', drifted: false, changes: [] });
    const run = applied(await approve(stack.client, waiting));

    const { attributes } = (await stack.state('component.a')).resources[0].instances[0];
    expect(attributes.input.value).toBe('x');
    expect(await stack.outputs()).toEqual({ id: attributes.id });
    expect(await stack.jobs(run, 'apply')).toEqual([]);
    expect((await stack.client.checkDrift(stack.name)).runs).toMatchObject([{ configurationId }]);
  });
});

describe('a lock', () => {
  it('refuses applies, approvals, pushes and restores with its reason, while plans go on', async () => {
    const stack = await daemon.stack();
    const { client } = stack;
    const name = deploymentOf(stack);
    const [before, after] = [stackOf(echo('a')), stackOf(echo('a', '"y"'))];
    applied(await stack.apply(before));
    const waiting = await stack.run(after);
    const [version] = await collect(client.stateVersions(name));

    const holder = await person(daemon.dev, 'approve', stack);
    await holder.cli(['deployment', 'lock', '--stack', stack.name, '--reason', 'Incident 4']);
    expect(await client.deployment(name)).toMatchObject({
      lock: { reason: 'Incident 4', lockedBy: holder.actor },
      awaitingApproval: [{ id: waiting.id }],
    });
    for (const attempt of [
      () => stack.apply(after),
      () => stack.destroy(after),
      () => stack.run(after, { refreshOnly: true }),
      () => client.approve(waiting.id, {}),
      () => client.pushState(name, { component: 'component.a', state: echoState(), force: true }),
      () => client.restoreState(name, version!.id),
      () => client.lock(name, { reason: 'Mine now' }),
    ]) {
      await expect(attempt()).rejects.toMatchObject({
        code: 'deployment_locked',
        message: expect.stringContaining('Incident 4'),
      });
    }
    const plan = ['plan', await writeStackFiles(after), '--stack', stack.name, '--markdown', '--detailed-exitcode'];
    expect(await daemon.dev.cli(plan)).toMatchObject({
      status: 2,
      stdout: expect.stringMatching(/^### Plan for stack[^]*\| `test` \| planned \| 0 to add, 1 to change/),
    });

    await client.unlock(name);
    applied(await approve(client, waiting));
    expect(await audited(stack, 'deployment.')).toMatchObject([
      { action: 'deployment.locked', actor: holder.actor, details: { reason: 'Incident 4' } },
      { action: 'deployment.unlocked' },
    ]);
  });

  it('holds a run that an upstream change started, which its rule approves once the lock is lifted', async () => {
    const [network, app] = [await daemon.stack(), await daemon.stack()];
    const { client } = app;
    await client.access.grant({ outputsOf: network.name }, app.name);
    const publishing = (value: string) =>
      stackOf(output('value', `"${value}"`), {
        'main.tfdeploy.hcl': 'deployment "test" {}\npublish_output "value" { value = deployment.test.value }',
      });
    const reading = stackOf(variable('value') + output('value', 'var.value'), {
      'main.tfdeploy.hcl': `
        upstream_input "network" {
          type   = "stack"
          source = "app.terraform.io/default/default/${network.name}"
        }
        deployment_auto_approve "always" {
          check {
            condition = context.plan.changes.total >= 0
            reason    = "Never shown."
          }
        }
        deployment_group "all" { auto_approve_checks = [deployment_auto_approve.always] }
        deployment "test" {
          deployment_group = deployment_group.all
          inputs           = { value = upstream_input.network.value }
        }`,
    });
    applied(await network.apply(publishing('one')));
    applied(await app.apply(reading));

    await client.lock(deploymentOf(app), { reason: 'Frozen' });
    applied(await network.apply(publishing('two')));
    const [triggered] = await collect(client.runs(app.name));
    expect(await app.plan(reading)).toMatchObject({ status: 'planned', changed: true });
    expect(await client.run(triggered!.id)).toMatchObject({
      status: 'queued',
      reason: expect.stringContaining('Frozen'),
    });

    await client.unlock(deploymentOf(app));
    applied(await settled(client, triggered!));
    expect(await app.outputs()).toEqual({ value: 'two' });
  });

  it('holds a run that was planning when it was set, although that was approved in advance', async () => {
    const { client } = daemon.dev;
    const stack = await DrivenStack.create(client, { name: 'planning' }, oneComponent(ECHO));
    // With its worker frozen, the run cannot get past planning before the lock is there.
    const [worker] = descendantsOf(daemon.dev.pid, 'node');
    process.kill(worker!, 'SIGSTOP');
    onTestFinished(() => void process.kill(worker!, 'SIGCONT'));
    const { id } = await stack.reach(await stack.start(), 'planning');
    await client.lock(stack.dev, { reason: 'Stop' });
    process.kill(worker!, 'SIGCONT');

    await stack.reach(id, 'approved');
    await stack.plan();
    expect(await client.run(id)).toMatchObject({ status: 'approved', reason: expect.stringContaining('Stop') });
    await client.unlock(stack.dev);
    await stack.reach(id, 'applied');
  });
});
