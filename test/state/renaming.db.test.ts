import { beforeEach, describe, expect, it } from 'vitest';
import { StackdClient, type CreateApiToken } from '#contracts';
import { stackWithIdentity, uniqueName } from '../access/support.js';
import { ECHO, echo, stackOf } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { useInProcess } from '../support/in-process.js';
import { applied, settled, type TestStack } from '../support/stacks.js';
import { audited, deploymentOf } from './support.js';

const here = useInProcess();
beforeEach(() => here.startWorker());

const declaring = (blocks: string, version = 1) =>
  stackOf(echo('app'), { 'main.tfdeploy.hcl': blocks, 'echo/main.tf': `${ECHO}# ${version}` });
const rename = (stack: TestStack, from: string, name: string) =>
  stack.client.renameDeployment({ stack: stack.name, deployment: from }, { name });

async function holder(stack: TestStack, grant: Omit<CreateApiToken, 'name'>) {
  const { name, token } = await stack.client.access.createToken({
    name: uniqueName('holder'),
    stacks: [stack.name],
    ...grant,
  });
  return { name, client: new StackdClient({ url: here.server.url, token }) };
}

describe('a renamed deployment', () => {
  it('keeps its states, runs and grants, and gets tokens with the new subject from the configuration that it had', async () => {
    const stack = await here.stack();
    const { client } = stack;
    const set = uniqueName('keys');
    await client.createVariableSet({ name: set, readers: [`${stack.name}/test`] });
    await client.setVariable({ set, category: 'terraform', key: 'secret' }, { value: 's' });
    const files = stackWithIdentity(set);
    const first = applied(await stack.apply(files));
    const state = await stack.state('component.app');
    const ci = await holder(stack, { role: 'approve', deployments: ['test'] });

    const { stdout } = await here.server.cli([
      'deployment',
      'rename',
      'live',
      '--stack',
      stack.name,
      '--deployment',
      'test',
    ]);
    expect(stdout).toMatch(new RegExp(`deployment "live"[^]*stackd trust[^]*token "${ci.name}"`));
    expect(await stack.state('component.app', 'live')).toEqual(state);
    expect(await collect(client.deployments(stack.name))).toMatchObject([
      { name: 'live', formerNames: ['test'], latestRun: { id: first.id } },
    ]);
    expect(await audited(stack, 'deployment.renamed')).toMatchObject([
      { details: { deployment: 'live', from: 'test' } },
    ]);

    const check = await settled(client, (await client.checkDrift(stack.name)).runs[0]!);
    expect(check).toMatchObject({ status: 'planned', deployment: 'live', configurationId: first.configurationId });
    const subjects = (await collect(client.jobs(check.id))).flatMap(({ identities }) =>
      identities.map(({ claims }) => claims['sub']),
    );
    expect(subjects).toEqual([expect.stringContaining(':deployment:live:')]);

    await expect(stack.apply(files)).rejects.toThrow('Deployment "test" was renamed to "live"');
    const renamed = { ...files, 'main.tfdeploy.hcl': files['main.tfdeploy.hcl'].replace('"test"', '"live"') };
    expect(await stack.apply(renamed)).toMatchObject({ deployment: 'live', status: 'applied', changed: false });
  });

  it('is known to an earlier upload by its earlier name, also in depends_on and after that name is used again', async () => {
    const stack = await here.stack();
    const { client } = stack;
    const chain = 'deployment "a" {}\ndeployment "b" { depends_on = [deployment.a] }\n';
    for (const run of await stack.start(declaring(chain), { autoApprove: true })) applied(await settled(client, run));
    const { id: configurationId } = await stack.upload(declaring(chain, 2));
    await rename(stack, 'b', 'prod');
    await rename(stack, 'a', 'staging');
    const promote = (deployment: string) =>
      client.startRuns(stack.name, {
        configurationId,
        operation: 'apply',
        autoApprove: true,
        deployments: [deployment],
      });
    await expect(promote('prod')).rejects.toThrow(/staging/);
    applied(await settled(client, (await promote('staging')).runs[0]!));

    const reusing = declaring('deployment "staging" {}\ndeployment "prod" {}\ndeployment "a" { destroy = true }\n');
    expect(await stack.run(reusing, { operation: 'plan', deployments: ['a'] })).toMatchObject({
      deployment: 'a',
      destroy: true,
    });
    const { runs } = await client.startRuns(stack.name, { configurationId, operation: 'plan' });
    expect(await Promise.all(runs.map((run) => settled(client, run)))).toMatchObject([
      { deployment: 'staging', changed: false },
      { deployment: 'prod', changed: true },
    ]);
    expect(
      applied(
        await settled(
          client,
          await client.rollBack({ stack: stack.name, deployment: 'staging' }, { autoApprove: true }),
        ),
      ).changes,
    ).toMatchObject([{ actions: ['update'] }]);
  });
});

describe('a rename', () => {
  it('brings no deployment under a role that did not cover it, unless an admin of all stacks insists', async () => {
    const stack = await here.stack();
    applied(await stack.apply(declaring('deployment "test" {}')));
    const name = deploymentOf(stack);
    const [admin, scoped] = [
      await holder(stack, { role: 'admin' }),
      await holder(stack, { role: 'admin', deployments: ['test', 'mine'] }),
    ];
    const reader = await holder(stack, { role: 'read', deployments: ['mine'], readSecrets: true });

    await expect(scoped.client.renameDeployment(name, { name: 'mine' })).rejects.toThrow('the whole of stack');
    await expect(admin.client.renameDeployment(name, { name: 'mine' })).rejects.toThrow(
      `do not cover it now: token "${reader.name}".`,
    );
    await expect(admin.client.renameDeployment(name, { name: 'mine', force: true })).rejects.toThrow('all stacks');
    expect(await stack.client.renameDeployment(name, { name: 'mine', force: true })).toEqual({
      name: 'mine',
      from: 'test',
      losing: [],
    });
  });

  it('that comes after the files were changed says how to clear its way', async () => {
    const stack = await here.stack();
    applied(await stack.apply(declaring('deployment "test" {}')));
    const files = declaring('deployment "live" {}');
    const [created, retired] = await Promise.all((await stack.start(files)).map((run) => settled(stack.client, run)));
    expect(retired!.reason).toContain('stackd deployment rename');
    await stack.client.discard(created!.id, {});
    await expect(rename(stack, 'test', 'a:b')).rejects.toMatchObject({ code: 'invalid_request' });

    for (const code of ['still_in_use', 'already_exists']) {
      const error = await rename(stack, 'test', 'live').catch((thrown) => thrown);
      expect(error).toMatchObject({ code });
      expect(await here.server.cli(/: stackd (.*)/.exec(error.message)![1]!.split(' '))).toMatchObject({ status: 0 });
    }
    await stack.client.lock(deploymentOf(stack), { reason: 'Frozen' });
    await expect(rename(stack, 'test', 'live')).rejects.toMatchObject({ code: 'deployment_locked' });
    await stack.client.unlock(deploymentOf(stack));
    await rename(stack, 'test', 'live');
    expect(await stack.apply(files)).toMatchObject({ deployment: 'live', changed: false });
  });
});
