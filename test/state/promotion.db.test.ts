import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import type { RunSummary } from '#contracts';
import { folderWith } from '../../apps/cli/test/support/command-line.js';
import { Holds } from '../../apps/server/src/domains/deployments/index.js';
import { Retention } from '../../apps/server/src/features/retention/retention.js';
import { person, uniqueName } from '../access/support.js';
import { ECHO, echo, stackOf } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { useInProcess } from '../support/in-process.js';
import { until } from '../support/runs.js';
import { TESTS_ALL } from '../support/samples.js';
import { applied, approve, changesOf, settled } from '../support/stacks.js';

const ROLLOUTS = TESTS_ALL ? 20 : 4;

const here = useInProcess();

const CHAIN = 'deployment "staging" {}\ndeployment "prod" { depends_on = [deployment.staging] }\n';
const AUTO = { autoApprove: true };

const release = (version: number, deployments = 'deployment "test" {}', components = echo('app')) =>
  stackOf(components, { 'main.tfdeploy.hcl': deployments, 'echo/main.tf': `${ECHO}# ${version}\n` });
const allSettled = (runs: RunSummary[]) => Promise.all(runs.map((run) => settled(here.server.client, run)));
const ended = (run: RunSummary) => settled(here.server.client, run, Infinity);

/** A new stack, and a worker whose applies fail while `failing.now` is set. */
async function setUp() {
  const failing = { now: false };
  const worker = await here.startWorker({ before: ({ task }) => task.kind === 'apply' && failing.now && 'fail' });
  const stack = await here.stack();
  const cli = (...args: string[]) => here.server.cli([...args, '--stack', stack.name]);
  const rollBack = async (deployment = 'test') =>
    ended(await stack.client.rollBack({ stack: stack.name, deployment }, AUTO));
  return { stack, client: stack.client, worker, failing, cli, rollBack };
}

/** Runs the first command that a message advises. */
const follow = (message: string | null, ...more: string[]) =>
  here.server.cli([.../: stackd (.*)/.exec(message!)![1]!.split(' '), ...more]);

describe('a group', () => {
  const member = (name: string) => `deployment "${name}" { deployment_group = deployment_group.all }\n`;
  const group = (version: number) => ({
    ...release(version, `deployment_group "all" { failure_tolerance = 0 }\n${member('prod')}`),
    'early.tfdeploy.hcl': member('dev') + member('staging'),
  });

  it('keeps the order of its declarations through each rollout, and a failure in dev stops staging and prod', async () => {
    const { stack, worker, failing } = await setUp();
    const started: RunSummary[] = [];
    for (let version = 0; version < ROLLOUTS; version++) {
      const runs = await stack.start(group(version), { ...AUTO, deployments: ['prod', 'staging', 'dev'] });
      started.push(...(await allSettled(runs)).map(applied));
    }
    const order = worker.applied.map((id) => started.find((run) => run.id === id)!.deployment);
    expect(order.join(' ')).toBe(Array(ROLLOUTS).fill('dev staging prod').join(' '));

    failing.now = true;
    const stopped = await allSettled(await stack.start(group(ROLLOUTS), AUTO));
    expect(stopped.map(({ deployment, status }) => `${deployment} ${status}`)).toEqual([
      'dev failed',
      'staging cancelled',
      'prod cancelled',
    ]);
    expect(await Promise.all(stopped.map((run) => stack.jobs(run, 'apply')))).toEqual([['component.app'], [], []]);
  }, 300_000);

  it('keeps an approved deployment behind one that awaits approval, and a plan gone stale can be retried', async () => {
    const { stack, client } = await setUp();
    const [dev, prod] = await allSettled(await stack.start(group(1), { deployments: ['dev', 'prod'] }));
    await client.approve(prod!.id, {});
    await until(async () => (await client.run(prod!.id)).reason?.includes(`after run ${dev!.id} of deployment "dev"`));
    applied(await stack.run(group(1), { ...AUTO, deployments: ['prod'] }));
    applied(await approve(client, dev!));
    expect(await ended(prod!)).toMatchObject({ status: 'stale' });
    expect(applied(await ended(await client.retry(prod!.id))).changed).toBe(false);
  });
});

describe('depends_on', () => {
  it('refuses what staging has not applied, and then promotes that upload or one of the same files', async () => {
    const { stack, cli } = await setUp();
    const { id } = await stack.upload(release(1, CHAIN));
    const promote = (configuration: string) =>
      cli('apply', '--configuration', configuration, '--deployment', 'prod', '--auto-approve');
    const refused = await promote(id);
    expect(refused.stderr).toContain('depends on "staging", which has not applied');
    expect((await stack.run(release(1, CHAIN), { operation: 'plan', deployments: ['prod'] })).status).toBe('planned');
    expect((await follow(refused.stderr, '--auto-approve')).status).toBe(0);

    applied(await stack.run(release(2, CHAIN), { ...AUTO, deployments: ['staging'] }));
    expect((await promote(id)).status).toBe(0);
    applied(await stack.run(release(2, CHAIN), { ...AUTO, deployments: ['prod'] }));
    applied(await stack.run(release(3, CHAIN), { ...AUTO, operation: 'destroy', deployments: ['prod'] }));
  });

  it("waits unplanned for staging's run, lets other runs pass, and ends with a way out if that fails", async () => {
    const { stack, client, failing } = await setUp();
    const [staging, prod] = await stack.start(release(1, CHAIN));
    const waiting = await settled(client, staging!);
    expect((await stack.run(release(1, CHAIN), { operation: 'plan', deployments: ['prod'] })).status).toBe('planned');
    expect(await client.run(prod!.id)).toMatchObject({
      status: 'queued',
      reason: expect.stringContaining(`in run ${staging!.id}`),
    });

    failing.now = true;
    await approve(client, waiting);
    const { status, reason } = await ended(prod!);
    expect(status).toBe('cancelled');
    failing.now = false;
    for (const [, command] of reason!.matchAll(/"(stackd .*?)"/g)) await follow(`: ${command}`, '--auto-approve');
    expect((await client.deployment({ stack: stack.name, deployment: 'prod' })).configurationId).toBe(
      prod!.configurationId,
    );
  });

  it('gives prod nothing that staging has rolled back, and nothing older than what passed it in line', async () => {
    const { stack, client, rollBack } = await setUp();
    (await allSettled(await stack.start(release(1, CHAIN), AUTO))).forEach(applied);
    applied(await stack.run(release(2, CHAIN), { ...AUTO, deployments: ['staging'] }));
    const proposed = await stack.run(release(2, CHAIN), { deployments: ['prod'] });
    applied(await rollBack('staging'));
    expect((await approve(client, proposed)).reason).toContain('has rolled this configuration back');

    const [staging, prod] = await stack.start(release(3, CHAIN));
    const waiting = await settled(client, staging!);
    const hotfix = applied(await stack.run(release(4, 'deployment "prod" {}'), { ...AUTO, deployments: ['prod'] }));
    applied(await approve(client, waiting));
    expect(await ended(prod!)).toMatchObject({ status: 'cancelled', reason: expect.stringContaining(hotfix.id) });
  });
});

describe('a rollback', () => {
  it('goes further back each time, past repeats, and outlasts retention', async () => {
    const { stack, client, cli, rollBack } = await setUp();
    const ids: string[] = [];
    for (const version of [1, 2, 3, 3]) ids.push(applied(await stack.apply(release(version))).configurationId);
    const { stdout, stderr } = await cli('rollback');
    const duplicate = await client.rollBack({ stack: stack.name, deployment: 'test' });
    await settled(client, duplicate);
    expect(stdout).toContain(`Rolling test back from ${ids[3]} to ${ids[1]}.`);
    expect(stderr).toContain('awaits approval');
    const [, proposed] = await collect(client.runs(stack.name));
    applied(await approve(client, await client.run(proposed!.id)));
    await ended(duplicate);
    expect(await collect(client.access.audit({ stack: stack.name, action: 'run.started' }))).toContainEqual(
      expect.objectContaining({ details: expect.objectContaining({ configuration: ids[1], rollbackFrom: ids[3] }) }),
    );

    const longAgo = new Date('2001-01-01');
    await here.server.db.run.updateMany({ where: { stack: { name: stack.name } }, data: { finishedAt: longAgo } });
    await here.server.db.configuration.updateMany({ where: { id: { in: ids } }, data: { createdAt: longAgo } });
    await here.server.app.get(Retention).sweep();
    expect((await collect(client.configurations.list(stack.name))).map(({ id }) => id)).toEqual([
      ids[3],
      ids[1],
      ids[0],
    ]);
    expect(applied(await rollBack()).configurationId).toBe(ids[0]);
    await expect(rollBack()).rejects.toMatchObject({ code: 'cannot_roll_back' });
  });

  it('returns to the last whole apply after a failed one, takes up a failed rollback, and destroys added components', async () => {
    const { stack, failing, rollBack } = await setUp();
    const first = applied(await stack.apply(release(1)));
    const grown = (version: number) => release(version, undefined, echo('app') + echo('cache', 'component.app.id'));
    const second = applied(await stack.apply(grown(2)));
    failing.now = true;
    await stack.apply(grown(3));
    failing.now = false;
    expect(applied(await rollBack()).configurationId).toBe(second.configurationId);

    failing.now = true;
    expect((await rollBack()).status).toBe('failed');
    failing.now = false;
    const back = applied(await rollBack());
    expect(back).toMatchObject({ configurationId: first.configurationId, rollbackFrom: second.configurationId });
    expect(changesOf(back)).toEqual([
      'component.app terraform_data.this update',
      'component.cache terraform_data.this delete',
    ]);

    applied(await stack.destroy(release(1)));
    await expect(rollBack()).rejects.toThrow(
      `was destroyed. To create it again as it was: stackd apply --stack ${stack.name}`,
    );
  });
});

it('retries a run with its options but not its approval, for its role only, and never over a later apply', async () => {
  const { stack, client, failing } = await setUp();
  const whole = applied(await stack.apply(release(1)));
  await expect(client.retry(whole.id)).rejects.toMatchObject({ code: 'cannot_retry' });
  failing.now = true;
  const replace = ['component.app.terraform_data.this'];
  const failed = await stack.run(release(2), { ...AUTO, replace });
  failing.now = false;
  await expect((await person(here.server, 'plan', stack)).client.retry(failed.id)).rejects.toMatchObject({
    code: 'forbidden',
  });
  const again = await client.retry(failed.id);
  expect(again).toMatchObject({
    retryOf: failed.id,
    configurationId: failed.configurationId,
    replace,
    autoApprove: false,
  });
  await settled(client, again);

  const later = applied(await stack.apply(release(3)));
  await expect(client.retry(failed.id)).rejects.toThrow(`Run ${later.id} has been applied since`);
});

describe('deleting', () => {
  /** The tables, but for the audit log, that hold this text anywhere. */
  async function tablesWith(text: string) {
    const { db } = here.server;
    const tables = await db.$queryRaw<{ name: string }[]>`
      SELECT tablename::text AS name FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'AuditEvent'`;
    const queries = tables.map(({ name }) => `SELECT '${name}' AS name FROM "${name}" t WHERE strpos(t::text, $1) > 0`);
    return (await db.$queryRawUnsafe<{ name: string }[]>(queries.join(' UNION '), text)).map(({ name }) => name);
  }

  it('a deployment is refused while it has an open run, resources, a lock or a hold, and leaves the others', async () => {
    const { stack, client, cli } = await setUp();
    const [run] = (await allSettled(await stack.start(release(1, CHAIN), AUTO))).map(applied);
    const name = { stack: stack.name, deployment: 'staging' };
    const { id } = await client.deployment(name);
    const remove = () => cli('deployment', 'delete', '--deployment', 'staging');
    const open = await stack.run(release(2, CHAIN), { deployments: ['staging'] });
    expect((await follow((await remove()).stderr)).stdout).toContain(`cancel ${open.id}`);
    const { stderr } = await remove();
    expect(stderr).toContain('still has 1 resource, in component.app');
    expect((await follow(stderr, '--auto-approve')).status).toBe(0);

    await client.lock(name, { reason: 'A freeze.' });
    await expect(client.deleteDeployment(name)).rejects.toMatchObject({ code: 'deployment_locked' });
    await client.unlock(name);
    await here.server.db.$transaction((tx) =>
      here.server.app
        .get(Holds)
        .place(
          tx,
          { deploymentId: id, runId: run!.id, component: 'component.app', jobId: null },
          { atRisk: [], mayBeRunning: true },
        ),
    );
    await expect(client.deleteDeployment(name)).rejects.toMatchObject({ code: 'deployment_held' });
    await client.resume(name, { reason: 'Seen to.' });

    expect((await remove()).status).toBe(0);
    expect([await tablesWith(id), await tablesWith(run!.id)]).toEqual([[], []]);
    await expect(client.cancel(run!.id, {})).rejects.toMatchObject({ code: 'not_found' });
    await expect(client.deleteStack(stack.name)).rejects.toThrow('Deployment "prod" still has');
  });

  it('a stack takes along all that names it, widens no token or webhook, and keeps its name from being reused unasked', async () => {
    const { stack, client, cli } = await setUp();
    const { name } = stack;
    const reader = await here.stack();
    await client.access.grant({ outputsOf: name }, reader.name);
    await client.access.grant({ outputsOf: reader.name }, name);
    applied(
      await reader.apply(
        release(
          1,
          `deployment "test" {}\nupstream_input "up" {\ntype = "stack"\nsource = "host/default/default/${name}"\n}`,
        ),
      ),
    );
    applied(await stack.apply(release(1)));
    applied(await stack.destroy(release(1)));
    await client.createVariableSet({ name: uniqueName('set'), readers: [name, `${name}/test`, 'other'] });
    const own = await person(here.server, 'admin', stack);
    await client.access.createToken({ name: 'shared', role: 'read', stacks: [name, 'other'] });
    const hook = { name: 'own', url: 'http://127.0.0.1:1/', secret: `whsec_${'a'.repeat(44)}`, stacks: [name] };
    expect((await here.server.call('POST /v1/webhooks', { json: hook })).status).toBe(201);
    const { id } = await client.stack(name);
    const unused = {
      host: 'github',
      apiUrl: '',
      hook: '',
      branch: '',
      directory: '.',
      token: Buffer.alloc(0),
      secret: Buffer.alloc(0),
    };
    const flags = { pullRequests: false, allowForks: false, autoApprove: false };
    await here.server.db.gitConnection.create({
      data: { id: 'git', stackId: id, repository: 'https://git.example.com/a/b', ...unused, ...flags },
    });

    const refused = await cli('stack', 'delete');
    expect(refused.stderr).toContain(`Stack "${reader.name}" reads the published outputs`);
    expect((await follow(refused.stderr)).status).toBe(0);
    expect((await cli('stack', 'delete')).stdout).toMatch(
      /With it went:[^]*which was for no other stack[^]*Remove these yourself/,
    );
    expect(await tablesWith(id)).toEqual([]);
    await here.server.db.idempotentRequest.deleteMany();
    await here.server.db.stack.update({ where: { name: reader.name }, data: { upstreams: [] } });
    expect(await tablesWith(name)).toEqual([]);
    await expect(own.client.access.me()).rejects.toMatchObject({ code: 'unauthenticated' });
    expect((await here.server.call('GET /v1/webhooks')).body.items).toEqual([]);
    expect(await collect(client.access.tokens())).toContainEqual(
      expect.objectContaining({ name: 'shared', stacks: ['other'] }),
    );

    const again = await cli('plan', folderWith(release(1)));
    expect(again.stderr).toContain('was deleted on');
    expect((await follow(again.stderr)).status).toBe(0);
    const successor = await person(here.server, 'admin', stack);
    expect(await collect(successor.client.access.audit())).toMatchObject([{ action: 'stack.created' }]);
  });

  it('knows every table that refers to what it deletes', async () => {
    const keys = await here.server.db.$queryRaw<{ name: string }[]>`
      SELECT DISTINCT relname::text AS name FROM pg_constraint JOIN pg_class ON pg_class.oid = conrelid
      WHERE contype = 'f' AND confdeltype <> 'c' ORDER BY name`;
    // Give a new one `onDelete: Cascade`, or delete its rows in its owner's part of a deletion.
    expect(
      keys
        .map(({ name }) => name)
        .sort()
        .join(' '),
    ).toBe(
      'Archive ComponentInstance Configuration Deployment Hold Job JobArtifact JobProgress Round Run RunEvent StateVersion',
    );
  });
});

it('keeps a folder of the same name in another repository off a stack, unless it is asked for', async () => {
  const { stack, cli } = await setUp();
  function checkout(remote?: string) {
    const folder = folderWith(release(1), stack.name);
    if (remote) execFileSync('git', ['init'], { cwd: path.dirname(folder), stdio: 'ignore' });
    if (remote) execFileSync('git', ['remote', 'add', 'origin', remote], { cwd: folder });
    return folder;
  }
  const plan = (folder: string) => here.server.cli(['plan', folder]);
  const stranger = checkout('https://example.com/acme/other');
  for (const remote of ['git@example.com:acme/infra.git', 'https://ci:secret@example.com/acme/infra', undefined])
    expect((await plan(checkout(remote))).status).toBe(0);

  const { status, stderr } = await plan(stranger);
  expect([status, stderr]).toEqual([
    1,
    expect.stringContaining(`${stack.name} in example.com/acme/infra, and this folder is`),
  ]);
  expect(await collect(stack.client.configurations.list(stack.name))).toHaveLength(3);
  expect((await cli('plan', stranger)).status).toBe(0);
  expect((await plan(stranger)).status).toBe(1);
  await follow(stderr);
  expect((await plan(stranger)).status).toBe(0);
});
