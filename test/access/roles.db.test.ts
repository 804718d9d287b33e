import pg from 'pg';
import { beforeEach, describe, expect, it } from 'vitest';
import { packUpload } from '#sources';
import { person, SELF_APPROVING, uniqueName } from './support.js';
import { collect } from '../support/cli.js';
import { useInProcess } from '../support/in-process.js';
import { writeStackFiles } from '../support/stack-files.js';
import { applied, settled } from '../support/stacks.js';

const here = useInProcess();
beforeEach(() => here.startWorker());

const FORBIDDEN = { code: 'forbidden' };
const packed = async (files: Record<string, string>) => packUpload(await writeStackFiles(files));

describe('whoever may only plan', () => {
  it('plans, but starts no apply or destroy, and nobody applies what they uploaded', async () => {
    const stack = await here.stack();
    const planner = await person(here.server, 'plan', stack);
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
    const stack = await here.stack({ pool: 'empty' });
    const { client } = await person(here.server, 'plan', stack);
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

describe("a stack's admin", () => {
  it('changes neither the project in its subject nor the pools that run its code', async () => {
    const stack = await here.stack();
    const { client } = await person(here.server, 'admin', stack);
    for (const change of [{ project: 'bank' }, { pool: 'bank' }, { applyPool: 'bank' }, { applyPool: null }]) {
      await expect(client.updateStack(stack.name, change)).rejects.toMatchObject(FORBIDDEN);
    }
    expect(await client.updateStack(stack.name, { engine: 'opentofu' })).toMatchObject({ engine: 'opentofu' });
  });
});

describe('a separate approver', () => {
  it('is neither the uploader, nor the starter, nor --auto-approve, nor a rule', async () => {
    const [stack, lenient] = [await here.stack({ separateApprover: true }), await here.stack()];
    const [starter, reviewer] = [
      await person(here.server, 'approve', stack),
      await person(here.server, 'approve', stack),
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
  });
});

describe('grants', () => {
  it('do not pretend to shut one stack out of what all may read', async () => {
    const { client } = here.server;
    const { id } = await client.createVariableSet({ name: uniqueName('set'), readers: ['*'] });
    await expect(client.access.revoke({ variableSet: id }, 'shop')).rejects.toThrow('revoke "*"');
  });
});

describe('secrets and the audit log', () => {
  it('show a token once, store its hash, and record its making and its end', async ({ onTestFinished }) => {
    const { cli, client } = here.server;
    const token = (await cli(['token', 'create', 'deploy', '--role', 'plan', '--stack', 'shop'])).stdout.trim();
    expect((await cli(['whoami'], { token })).stdout).toBe('Signed in as token:deploy\n  plan on shop\n');
    const database = new pg.Client(here.server.settings.databaseUrl);
    await database.connect();
    onTestFinished(() => database.end());
    const stored = await database.query('SELECT t::text FROM "ApiToken" t UNION SELECT e::text FROM "AuditEvent" e');
    expect(JSON.stringify(stored.rows)).not.toContain(token);

    await client.access.revokeToken('deploy');
    expect((await cli(['whoami'], { token })).stderr).toContain('revoked');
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
