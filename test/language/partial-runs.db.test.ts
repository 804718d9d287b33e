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

it('shows a partial run as such, and its deployment until a whole configuration is applied', async () => {
  const stack = await appliedStack();
  const { name, client, deployment } = stack;
  const cli = async (...args: string[]) => (await here.server.cli([...args, '--stack', name])).stdout;
  const { configurationId } = (await client.deployment(deployment)).latestRun!;
  const edited = await writeStackFiles({ ...FILES, 'echo/main.tf': `${ECHO}# edited\n` });

  const applying = await cli('apply', edited, '--auto-approve', '--component', 'component.b', '--changed-only');
  expect(applying).toContain('1 to change, 0 to destroy. Did not look at 2 excluded components.');
  expect(applying).toContain('0 destroyed, partial');
  const { latestRun, partialRunId } = await client.deployment(deployment);
  expect(latestRun).toMatchObject({ id: partialRunId, include: ['component.b'], exclude: [] });
  expect(await cli('deployment', 'list')).toMatch(/partial apply.*applied in part by/);
  const events = await collect(client.access.audit({ stack: name, action: 'run.started' }));
  expect(events.map(({ details }) => details.include)).toContainEqual(['component.b']);

  await cli('destroy', edited, '--auto-approve', '--exclude', 'component.a', '--exclude', 'component.b');
  expect((await client.deployment(deployment)).components).toHaveLength(2);
  const [check] = (await client.checkDrift(name)).runs;
  expect(await settled(client, check!)).toMatchObject({ status: 'planned', configurationId });

  applied(await stack.apply(FILES));
  expect((await client.deployment(deployment)).partialRunId).toBeNull();
});

it('starts no run for a selection that makes no sense', async () => {
  const stack = await appliedStack();
  const refusals: [Partial<StartRuns>, string][] = [
    [{ include: ['component.bb'] }, 'There is no component.bb. Did you mean component.b?'],
    [{ include: ['component.a'], exclude: ['component.a'] }, 'both asked for and excluded'],
    [{ exclude: ['component.a'], refreshOnly: true }, 'cannot both only refresh and leave components out'],
    [{ exclude: ['component.a'], replace: ['component.a.terraform_data.this'] }, 'its component is left out'],
  ];
  for (const [request, message] of refusals) await expect(stack.run(FILES, request)).rejects.toThrow(message);
});

it('repeats a selection in a retry, and counts a partial apply for neither depends_on nor a rollback', async () => {
  let failing = false;
  await here.startWorker({ before: () => failing && 'fail' });
  const stack = await here.stack();
  const { client } = stack;
  const files = (version: number) => ({
    ...FILES,
    'echo/main.tf': `${ECHO}# ${version}\n`,
    'main.tfdeploy.hcl': 'deployment "test" {}\ndeployment "prod" { depends_on = [deployment.test] }',
  });
  const inTest = { deployments: ['test'], autoApprove: true };
  const whole = applied(await stack.run(files(1), inTest));
  const part = { include: ['component.c'], changedOnly: true };

  failing = true;
  const failure = await stack.run(files(2), { ...inTest, ...part });
  failing = false;
  const retry = applied(await settled(client, await client.retry(failure.id, { autoApprove: true })));
  expect(retry).toMatchObject({ ...part, changes: [{ component: 'component.c' }] });

  for (const request of [{ deployments: ['prod'] }, part])
    await expect(stack.start(files(2), request)).rejects.toThrow(/"prod" depends on/);
  const rollback = await client.rollBack({ stack: stack.name, deployment: 'test' }, { autoApprove: true });
  expect(applied(await settled(client, rollback)).configurationId).toBe(whole.configurationId);
});
