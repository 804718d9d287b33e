import { expect, it } from 'vitest';
import type { StartRuns } from '#contracts';
import { collect } from '../support/cli.js';
import { useInProcess } from '../support/in-process.js';
import type { ScriptedJob } from '../support/scripted-worker.js';
import { writeStackFiles } from '../support/stack-files.js';
import { applied, settled } from '../support/stacks.js';
import { ECHO, echo, stackOf, variable } from './snippets.js';

const here = useInProcess();
const FILES = stackOf(echo('a') + echo('b', 'component.a.id') + echo('c', '"c"'));

async function appliedStack(files: Record<string, string> = FILES, before?: (job: ScriptedJob) => unknown) {
  await here.startWorker({ before });
  const stack = await here.stack();
  applied(await stack.apply(files));
  return {
    ...stack,
    deployment: { stack: stack.name, deployment: 'test' },
    /** The names of the components that a run with `changedOnly` plans. */
    async planned(source = files, request: Partial<StartRuns> = {}) {
      const run = await stack.run(source, { operation: 'plan', changedOnly: true, ...request });
      return (await stack.jobs(run, 'plan'))
        .map((component) => component!.replace('component.', ''))
        .sort()
        .join(' ');
    },
  };
}

it('says in the plan, the run and the audit log what it did not look at', async () => {
  const { name, client } = await appliedStack();
  const folder = await writeStackFiles(stackOf(echo('a') + echo('b', 'component.a.id') + echo('c', '"edited"')));
  const plan = await here.server.cli(['plan', folder, '--stack', name, '--changed-only']);
  expect(plan.stdout).toContain('No changes. Did not look at 2 unchanged components.');
  const markdown = await here.server.cli(['plan', folder, '--stack', name, '--changed-only', '--markdown']);
  expect(markdown.stdout).toContain('| No changes; did not look at 2 unchanged components |');
  expect((await here.server.cli(['run', 'list', '--stack', name])).stdout).toContain('plan (changed only)');
  const events = await collect(client.access.audit({ stack: name, action: 'run.started' }));
  expect(events.filter(({ details }) => details.changedOnly)).toHaveLength(2);
});

it('plans everything by default, and refuses the flag for a destroy', async () => {
  const stack = await appliedStack();
  expect(await stack.planned()).toBe('');
  expect(await stack.planned(FILES, { changedOnly: false })).toBe('a b c');
  expect(await stack.planned(FILES, { replace: ['component.c.terraform_data.this'] })).toBe('c');
  await expect(stack.planned(FILES, { operation: 'destroy' })).rejects.toThrow('cannot both destroy and plan only');
});

it('plans after a restored state, a failed check and a change of the subject, until the next apply', async () => {
  let failing = false;
  const stack = await appliedStack(
    FILES,
    ({ task }) => failing && task.rootModule.files[0]!.text.includes('"c"') && 'fail',
  );
  const { client, deployment } = stack;
  const [version] = await collect(client.stateVersions(deployment, 'component.b'));
  await client.restoreState(deployment, version!.id);
  expect(await stack.planned()).toBe('b');

  failing = true;
  expect((await settled(client, (await client.checkDrift(stack.name)).runs[0]!)).status).toBe('failed');
  failing = false;
  expect(await stack.planned(FILES, { operation: 'apply' })).toBe('b c');
  expect(await stack.planned()).toBe('');

  await client.updateStack(stack.name, { project: 'other' });
  expect(await stack.planned()).toBe('a b c');
});

it('plans what failed to apply, also once the edit is undone', async () => {
  let failing = false;
  const stack = await appliedStack(FILES, ({ task }) => failing && task.kind === 'apply' && 'fail');
  failing = true;
  expect((await stack.apply({ ...FILES, 'echo/main.tf': `${ECHO}# edited\n` })).status).toBe('failed');
  expect(await stack.planned()).toBe('a b c');
});

it('plans the readers of a variable that was set, for plans or for applies', async () => {
  const { client } = here.server;
  await client.createVariableSet({ name: 'keys', readers: ['*'] });
  const set = (key: string, forApply = false) =>
    client.setVariable({ set: 'keys', category: 'terraform', key }, { value: 'same', forApply });
  await set('token');
  const token = variable('token', 'ephemeral = true');
  const stack = await appliedStack(
    stackOf(`${token}${echo('a')}component "b" {\nsource = "./b"\ninputs = { token = var.token }\n}`, {
      'b/main.tf': token,
      'main.tfdeploy.hcl': `
        store "varset" "keys" {
          name     = "keys"
          category = "terraform"
        }
        deployment "test" { inputs = { token = store.varset.keys.token } }`,
    }),
  );
  await set('other');
  expect(await stack.planned()).toBe('');
  await set('token', true);
  expect(await stack.planned()).toBe('b');
});
