import pg from 'pg';
import { describe, expect, it } from 'vitest';
import { packUpload } from '#sources';
import { echo, output, stackOf, variable } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { writeStackFiles } from '../support/stack-files.js';
import { applied, approve, errorsOf, settled, useDaemon } from '../support/stacks.js';
import { person, SELF_APPROVING, stackWithIdentity, storeBlock, uniqueName } from './support.js';

const daemon = useDaemon();
const FORBIDDEN = { code: 'forbidden' };
const packed = async (files: Record<string, string>) => packUpload(await writeStackFiles(files));

describe.concurrent('whoever may only plan', () => {
  it('plans, but starts no apply or destroy, and nobody applies what they uploaded', async () => {
    const stack = await daemon.stack();
    const planner = await person(daemon.dev, 'plan', stack);
    const own = await planner.client.upload(stack.name, await packed(SELF_APPROVING));
    const trusted = await stack.upload(SELF_APPROVING);
    expect([own.speculative, trusted.speculative]).toEqual([true, false]);

    for (const operation of ['apply', 'destroy'] as const) {
      for (const { id: configurationId } of [own, trusted]) {
        await expect(planner.client.startRuns(stack.name, { configurationId, operation })).rejects.toMatchObject(
          FORBIDDEN,
        );
      }
      await expect(stack.client.startRuns(stack.name, { configurationId: own.id, operation })).rejects.toMatchObject({
        code: 'speculative_configuration',
      });
    }
    const request = { configurationId: own.id, operation: 'plan', autoApprove: true } as const;
    const run = await settled(planner.client, (await planner.client.startRuns(stack.name, request)).runs[0]!);
    expect(run).toMatchObject({ status: 'planned', changed: true, author: planner.actor, approvals: [] });
    await expect(stack.client.approve(run.id, {})).rejects.toMatchObject({ code: 'not_awaiting_approval' });
    expect(await stack.jobs(run, 'apply')).toEqual([]);
  });

  it("cancels their own plan, and nobody else's run", async () => {
    const stack = await daemon.stack({ pool: 'empty' });
    const { client } = await person(daemon.dev, 'plan', stack);
    const [theirs] = await stack.start(SELF_APPROVING, { operation: 'plan' });
    const { runs } = await client.startRuns(stack.name, {
      configurationId: theirs!.configurationId,
      operation: 'plan',
    });
    await expect(client.cancel(theirs!.id, {})).rejects.toMatchObject(FORBIDDEN);
    expect((await client.cancel(runs[0]!.id, {})).status).toBe('cancelled');

    const listed = await collect(client.allRuns({ deployment: 'test', status: 'queued' }));
    expect(listed.map(({ id }) => id)).toEqual([theirs!.id]);
    expect(await collect(client.allRuns({ deployment: 'other' }))).toEqual([]);
    expect(await collect(client.deployments(stack.name))).toMatchObject([{ latestRun: { id: runs[0]!.id } }]);
  });
});

describe.concurrent("a stack's admin", () => {
  it('changes neither the project in its subject nor the pools that run its code', async () => {
    const stack = await daemon.stack();
    const { client } = await person(daemon.dev, 'admin', stack);
    for (const change of [{ project: 'bank' }, { pool: 'bank' }, { applyPool: 'bank' }, { applyPool: null }]) {
      await expect(client.updateStack(stack.name, change)).rejects.toMatchObject(FORBIDDEN);
    }
    expect(await client.updateStack(stack.name, { engine: 'opentofu' })).toMatchObject({ engine: 'opentofu' });
  });
});

describe.concurrent('a separate approver', () => {
  it('is neither the uploader, nor the starter, nor --auto-approve, nor a rule', async () => {
    const [stack, lenient] = [await daemon.stack({ separateApprover: true }), await daemon.stack()];
    const [starter, reviewer] = [
      await person(daemon.dev, 'approve', stack),
      await person(daemon.dev, 'approve', stack),
    ];
    const request = { configurationId: (await stack.upload(SELF_APPROVING)).id, operation: 'apply' } as const;
    await expect(starter.client.startRuns(stack.name, { ...request, autoApprove: true })).rejects.toMatchObject(
      FORBIDDEN,
    );

    const run = await settled(stack.client, (await starter.client.startRuns(stack.name, request)).runs[0]!);
    expect(run.status).toBe('awaiting_approval');
    await expect(starter.client.approve(run.id, {})).rejects.toThrow('started this run');
    await expect(stack.client.approve(run.id, {})).rejects.toThrow('uploaded its configuration');
    await reviewer.client.approve(run.id, { comment: 'Read it.' });
    const { approvals } = applied(await settled(stack.client, run, 2));
    expect(approvals).toMatchObject([{ round: 1, approver: reviewer.actor, comment: 'Read it.' }]);
    expect(applied(await lenient.run(SELF_APPROVING)).approvals).toMatchObject([{ approver: null }]);

    const publishing = `${SELF_APPROVING['main.tfdeploy.hcl']}\npublish_output "address" { value = "elsewhere" }`;
    const onlyPublishes = await stack.run({ ...SELF_APPROVING, 'main.tfdeploy.hcl': publishing });
    expect(onlyPublishes).toMatchObject({ changed: true, status: 'awaiting_approval' });
  });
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

  it('do not pretend to shut one stack out of what all may read', async () => {
    const { client } = daemon.dev;
    const { id } = await client.createVariableSet({ name: uniqueName('set'), readers: ['*'] });
    await expect(client.access.revoke({ variableSet: id }, 'shop')).rejects.toThrow('revoke "*"');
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

  it('show a token once, store its hash, and record its making and its end', async ({ onTestFinished }) => {
    const { cli, client } = daemon.dev;
    const token = (await cli(['token', 'create', 'deploy', '--role', 'plan', '--stack', 'shop'])).stdout.trim();
    const env = { STACKD_TOKEN: token };
    expect((await cli(['whoami'], { env })).stdout).toBe('Signed in as token:deploy\n  plan on shop\n');
    const database = new pg.Client(await daemon.dev.databaseUrl());
    await database.connect();
    onTestFinished(() => database.end());
    const stored = await database.query('SELECT t::text FROM "ApiToken" t UNION SELECT e::text FROM "AuditEvent" e');
    expect(JSON.stringify(stored.rows)).not.toContain(token);

    await client.access.revokeToken('deploy');
    expect((await cli(['whoami'], { env })).stderr).toContain('revoked');
    const events = (await collect(client.access.audit())).filter(({ details }) => details['name'] === 'deploy');
    expect(events).toMatchObject([
      { action: 'token.revoked' },
      { action: 'token.created', details: { role: 'plan', stacks: ['shop'] } },
    ]);
    expect(await collect(client.access.audit({ since: '2999-01-01' }))).toEqual([]);

    for (const change of [
      'UPDATE "AuditEvent" SET actor = \'\'',
      'DELETE FROM "AuditEvent"',
      'TRUNCATE "AuditEvent"',
    ]) {
      await expect(database.query(change)).rejects.toThrow('append-only');
    }
  });
});
