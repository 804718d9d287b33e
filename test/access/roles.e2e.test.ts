import { describe, expect, it } from 'vitest';
import { echo, output, stackOf, variable } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { applied, approve, errorsOf, useSharedDaemon } from '../support/stacks.js';
import { person, SELF_APPROVING, stackWithIdentity, storeBlock, uniqueName } from './support.js';

const daemon = useSharedDaemon();

it.concurrent('a separate approver is also asked about a plan that only publishes', async () => {
  const stack = await daemon.stack({ separateApprover: true });
  const reviewer = await person(daemon.dev, 'approve', stack);
  applied(await approve(reviewer.client, await stack.run(SELF_APPROVING)));

  const publishing = `${SELF_APPROVING['main.tfdeploy.hcl']}
publish_output "address" { value = "elsewhere" }`;
  const onlyPublishes = await stack.run({ ...SELF_APPROVING, 'main.tfdeploy.hcl': publishing });
  expect(onlyPublishes).toMatchObject({ changed: true, status: 'awaiting_approval' });
});

describe.concurrent('grants', () => {
  const reading = (blocks: string, value: string) =>
    stackOf(variable('given') + echo('app', 'var.given') + output('got', 'component.app.value'), {
      'main.tfdeploy.hcl': `${blocks}\ndeployment "test" { inputs = { given = ${value} } }`,
    });

  /** Runs the command that the error names. */
  async function followAdvice(run: Parameters<typeof errorsOf>[0]) {
    const [, command] = /: stackd (.+)$/.exec(errorsOf(run)[0]!.detail)!;
    expect((await daemon.dev.cli(command!.split(' '))).status).toBe(0);
  }

  it('open a variable set to one stack, whose stable value is never the one for applies', async () => {
    const [stack, set] = [await daemon.stack(), uniqueName('set')];
    const { client } = stack;
    await client.createVariableSet({ name: set, readers: ['another-stack'] });
    const secret = { set, category: 'terraform', key: 'secret' } as const;
    await expect(client.setVariable(secret, { value: 'write', forApply: true })).rejects.toThrow('for plans first');
    await client.setVariable(secret, { value: 'read' });
    await client.setVariable(secret, { value: 'write', forApply: true });
    const files = reading(storeBlock(set), 'store.varset.keys.stable.secret');

    await followAdvice(await stack.plan(files));
    applied(await stack.apply(files));
    expect(await stack.outputs()).toEqual({ got: 'read' });
    await client.access.revoke({ variableSet: set }, stack.name);
    expect(errorsOf(await stack.plan(files))).toMatchObject([{ summary: 'Variable set not granted' }]);
  });

  it("open a stack's published outputs to another", async () => {
    const [upstream, stack] = [await daemon.stack(), await daemon.stack()];
    const published = 'deployment "test" {}\npublish_output "id" { value = "vpc-1" }';
    applied(await upstream.apply(stackOf(echo('app'), { 'main.tfdeploy.hcl': published })));
    const block = `upstream_input "net" {\n  type = "stack"\n  source = "host/default/default/${upstream.name}"\n}`;
    const files = reading(block, 'upstream_input.net.id');

    await followAdvice(await stack.plan(files));
    applied(await stack.apply(files));
    expect(await stack.outputs()).toEqual({ got: 'vpc-1' });
  });
});

describe.concurrent('secrets and the audit log', () => {
  it('keep sensitive outputs from every role, and tell who did what', async () => {
    const stack = await daemon.stack({ componentInSubject: true });
    const files = stackWithIdentity();
    files['main.tfcomponent.hcl'] +=
      `${output('host', '"shop"')}output "password" {\n  type = string\n  value = "hunter2"\n  sensitive = true\n}\n`;
    const [admin, keeper] = [await person(daemon.dev, 'admin', stack), await person(daemon.dev, 'read', stack, true)];
    const run = applied(await approve(admin.client, await stack.run(files)));
    const name = { stack: stack.name, deployment: 'test' };

    expect(await admin.client.outputs(name)).toMatchObject({
      host: { value: 'shop' },
      password: { value: null, withheld: true },
    });
    expect(await admin.cli(['output', 'password', '--stack', stack.name])).toMatchObject({ status: 1, stdout: '' });
    expect((await keeper.client.outputs(name))['password']).toMatchObject({ value: 'hunter2' });
    await keeper.client.state(name, { component: 'component.app' });

    const events = (await admin.cli(['audit', '--json'])).json.toReversed();
    expect(events.map(({ actor, action }: any) => `${action} by ${actor}`)).toEqual([
      'stack.created by token:admin',
      'configuration.uploaded by token:admin',
      'run.started by token:admin',
      'identity.minted by stackd',
      `run.approved by ${admin.actor}`,
      'identity.minted by stackd',
      `outputs.read by ${keeper.actor}`,
      `state.read by ${keeper.actor}`,
    ]);
    const job = (await collect(stack.client.jobs(run.id))).find(({ kind }) => kind === 'apply')!;
    expect(events[5].details).toMatchObject({
      jti: job.identities[0]!.claims['jti'],
      subject: `organization:default:project:default:stack:${stack.name}:deployment:test:component:app:operation:apply`,
      audience: 'cloud',
      job: job.id,
    });
    expect(JSON.stringify(events)).not.toMatch(/eyJ|hunter2/);
  });
});
