import { describe, expect, it } from 'vitest';
import { person } from '../access/support.js';
import { ECHO, echo, stackOf } from '../language/snippets.js';
import { audited, deploymentOf, echoState } from './support.js';
import { collect } from '../support/cli.js';
import { gate } from '../support/cloud.js';
import { useInProcess } from '../support/in-process.js';
import { DrivenStack, oneComponent } from '../support/runs.js';
import { writeStackFiles } from '../support/stack-files.js';
import { applied, approve } from '../support/stacks.js';

const here = useInProcess();

describe('a lock', () => {
  it('refuses applies, approvals, pushes and restores with its reason, while plans go on', async () => {
    await here.startWorker();
    const stack = await here.stack();
    const { client } = stack;
    const name = deploymentOf(stack);
    const [before, after] = [stackOf(echo('a')), stackOf(echo('a'), { 'echo/main.tf': `${ECHO}# Changed` })];
    applied(await stack.apply(before));
    const waiting = await stack.run(after);
    const [version] = await collect(client.stateVersions(name));

    const holder = await person(here.server, 'approve', stack);
    await here.server.cli(['deployment', 'lock', '--stack', stack.name, '--reason', 'Incident 4'], {
      token: holder.token,
    });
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
    expect(await here.server.cli(plan)).toMatchObject({
      status: 2,
      stdout: expect.stringMatching(/^### Plan for stack[^]*\| \[`test`\]\S+ \| planned \| 0 to add, 1 to change/),
    });

    await client.unlock(name);
    applied(await approve(client, waiting));
    expect(await audited(stack, 'deployment.')).toMatchObject([
      { action: 'deployment.locked', actor: holder.actor, details: { reason: 'Incident 4' } },
      { action: 'deployment.unlocked' },
    ]);
  });

  it('holds a run that was planning when it was set, although that was approved in advance', async () => {
    const { client } = here.server;
    const stack = await DrivenStack.create(client, { name: 'planning' }, oneComponent(ECHO));
    const locked = gate();
    await here.startWorker({ before: () => locked.opened });
    const { id } = await stack.reach(await stack.start(), 'planning');
    await client.lock(stack.dev, { reason: 'Stop' });
    locked.open();

    await stack.reach(id, 'approved');
    await stack.plan();
    expect(await client.run(id)).toMatchObject({ status: 'approved', reason: expect.stringContaining('Stop') });
    await client.unlock(stack.dev);
    await stack.reach(id, 'applied');
  });
});
