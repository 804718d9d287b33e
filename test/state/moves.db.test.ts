import { describe, expect, it, onTestFinished } from 'vitest';
import { withClient } from '../../apps/cli/src/daemon/postgres/connection.js';
import { RunWaker } from '../../apps/server/src/domains/execution/machine/run-waker.js';
import { ECHO, echo, moved, removed, stackOf } from '../language/snippets.js';
import { collect } from '../support/cli.js';
import { gate } from '../support/cloud.js';
import { LEASE_SECONDS, useInProcess } from '../support/in-process.js';
import { until } from '../support/runs.js';
import { writeStackFiles } from '../support/stack-files.js';
import { applied, approve, errorsOf, settled, type TestStack } from '../support/stacks.js';
import { audited, deploymentOf, echoState } from './support.js';

const here = useInProcess();

const RESOURCE = 'terraform_data.this';
const BEFORE = stackOf(echo('a') + echo('b') + echo('user', 'component.a.id'));
/** One component is renamed, and the resource of another goes to a new one. */
const MOVES = moved('component.a', 'component.x') + moved(`component.b.${RESOURCE}`, `component.y.${RESOURCE}`);
const AFTER = stackOf(echo('x') + echo('y') + echo('user', 'component.x.id') + MOVES);

async function appliedStack(settings = {}) {
  const stack = await here.stack(settings);
  applied(await stack.apply(BEFORE));
  return stack;
}

/** The id of each component's resource. */
async function idsOf(stack: TestStack) {
  const { components } = await stack.client.deployment(deploymentOf(stack));
  const states = await Promise.all(components.map(({ address }) => stack.state(address)));
  return Object.fromEntries(
    components.map(({ address }, index) => [
      address.replace('component.', ''),
      states[index].resources[0]?.instances[0].attributes.id,
    ]),
  );
}

const versionsOf = (stack: TestStack, component?: string) =>
  collect(stack.client.stateVersions(deploymentOf(stack), component));
const stagedCount = () => here.server.db.movedState.count();

describe('moves', () => {
  it('show in a plan, which changes no state, and are made once on approval', async () => {
    const worker = await here.startWorker();
    const stack = await appliedStack({ componentInSubject: true });
    const [ids, versions] = [await idsOf(stack), await versionsOf(stack)];
    const plan = ['plan', await writeStackFiles(AFTER), '--stack', stack.name, '--detailed-exitcode'];
    const [text, markdown] = [await here.server.cli(plan), await here.server.cli([...plan, '--markdown'])];
    for (const { status, stdout } of [text, markdown]) {
      expect(status).toBe(2);
      expect(stdout).toContain(
        `  component.a -> component.x (1 resource)\n  component.b.${RESOURCE} -> component.y.${RESOURCE}\n`,
      );
      expect(stdout).toContain('0 to add, 0 to change, 0 to destroy, 2 to move');
    }
    expect(text.stderr).toMatch(/Token subject changes[^]*component\.x/);
    expect(await versionsOf(stack)).toEqual(versions);
    expect(await stagedCount()).toBe(0);

    const [rival, run] = [await stack.run(AFTER), await stack.run(AFTER)];
    expect(run).toMatchObject({
      status: 'awaiting_approval',
      changes: [],
      moves: [{ resources: 1 }, { resources: 1 }],
    });
    expect(await idsOf(stack)).toEqual(ids);
    applied(await approve(stack.client, run));
    expect(await idsOf(stack)).toEqual({ x: ids.a, y: ids.b, user: ids.user });
    expect(await settled(stack.client, rival, 2)).toMatchObject({ status: 'stale' });
    expect(await stagedCount()).toBe(0);

    expect(await versionsOf(stack, 'component.x')).toMatchObject([
      { id: versions.find((each) => each.component === 'component.a')!.id },
    ]);
    expect(await versionsOf(stack, 'component.y')).toMatchObject([{ movedBy: run.id }]);
    expect(await audited(stack, 'state.moved')).toMatchObject([
      {
        details: {
          run: run.id,
          moves: [{ from: 'component.a', to: 'component.x' }, { to: `component.y.${RESOURCE}` }],
        },
      },
    ]);
    const again = await stack.run(AFTER);
    expect(again).toMatchObject({ status: 'applied', changed: false, diagnostics: [] });
    // The renamed component's jobs keep their directory, so no job has a name of its own but those of component.y.
    expect(new Set(worker.claimed.map(({ task }) => task.directoryName)).size).toBe(4);
  });

  it('give an apply the very state that its plan started from', async () => {
    const worker = await here.startWorker();
    const stack = await appliedStack();
    const run = applied(await stack.apply({ ...AFTER, 'echo/main.tf': `${ECHO}# Changed` }));
    const jobs = await collect(stack.client.jobs(run.id));
    for (const component of ['component.x', 'component.y']) {
      const [planned, found] = jobs
        .filter((job) => job.component === component)
        .map(({ id }) => worker.claimed.find((job) => job.id === id)!.state);
      expect(planned).toContain('terraform_data');
      expect(found).toBe(planned);
    }
  });

  it('are worked out again if a state changes while the run plans', async () => {
    const [planning, restored] = [gate(), gate()];
    let isHolding = false;
    await here.startWorker({ before: () => isHolding && (planning.open(), restored.opened) });
    const stack = await appliedStack();
    isHolding = true;
    const [run] = await stack.start(AFTER, { autoApprove: false });
    await planning.opened;
    await stack.client.restoreState(deploymentOf(stack), (await versionsOf(stack, 'component.b'))[0]!.id);
    restored.open();
    applied(await approve(stack.client, await settled(stack.client, run!)));
    expect((await versionsOf(stack, 'component.b')).map(({ serial }) => serial)).toEqual([3, 2, 1]);
  });

  it('come first in a destroy, which keeps its order', async () => {
    await here.startWorker();
    const stack = await appliedStack();
    const order = await stack.jobs(applied(await stack.destroy(AFTER)), 'apply');
    expect(order).toContain('component.y');
    expect(order.filter((each) => each !== 'component.y')).toEqual(['component.user', 'component.x']);
    expect(await idsOf(stack)).toEqual({});
  });

  it('join the history of an address that was used before, and let no restore double a resource', async () => {
    await here.startWorker();
    const stack = await here.stack();
    applied(await stack.apply(stackOf(echo('x') + echo('y'))));
    applied(
      await stack.apply(stackOf(BEFORE['main.tfcomponent.hcl'] + removed('component.x') + removed('component.y'))),
    );
    const [ids, [old]] = [await idsOf(stack), await versionsOf(stack, 'component.b')];
    applied(await stack.apply(AFTER));
    expect(await idsOf(stack)).toEqual({ x: ids.a, y: ids.b, user: ids.user });
    expect(await versionsOf(stack, 'component.x')).toHaveLength(3);

    const restore = (id: string) => stack.client.restoreState(deploymentOf(stack), id);
    await expect(restore(old!.id)).rejects.toThrow('they would be in two states');
    expect(await restore((await versionsOf(stack, 'component.y'))[0]!.id)).toMatchObject({ serial: 4, resources: 1 });
  });

  it('stay if the apply fails, and the configuration from before is then used for nothing', async () => {
    let fails = false;
    await here.startWorker({ before: ({ task }) => fails && task.kind === 'apply' && 'fail' });
    const stack = await appliedStack();
    const changed = { ...AFTER, 'echo/main.tf': `${ECHO}# Changed` };
    fails = true;
    expect(await stack.apply(changed)).toMatchObject({ status: 'failed' });
    await expect(stack.client.checkDrift(stack.name)).rejects.toMatchObject({ code: 'unknown_deployment' });

    fails = false;
    expect(applied(await stack.apply(changed)).moves).toBeUndefined();
    const check = await settled(stack.client, (await stack.client.checkDrift(stack.name)).runs[0]!);
    expect(check.components.map(({ component }) => component).sort()).toEqual([
      'component.user',
      'component.x',
      'component.y',
    ]);
  });

  it('are undone by a rollback, and made again by the next apply', async () => {
    await here.startWorker();
    const stack = await appliedStack();
    const ids = await idsOf(stack);
    applied(await stack.apply(AFTER));
    const rollback = await settled(
      stack.client,
      await stack.client.rollBack(deploymentOf(stack), { autoApprove: true }),
    );
    expect(rollback).toMatchObject({
      status: 'applied',
      changes: [],
      moves: [{ to: { component: 'component.a' } }, { to: { component: 'component.b' } }],
    });
    expect(await idsOf(stack)).toEqual(ids);
    expect(await stack.apply(AFTER)).toMatchObject({ status: 'applied', changes: [] });
    expect(await idsOf(stack)).toEqual({ x: ids.a, y: ids.b, user: ids.user });
  });

  it('keep a run of only what changed from skipping an instance that they touch', async () => {
    await here.startWorker();
    const stack = await here.stack();
    const module = { 'echo/main.tf': ECHO.replace('{ input = var.value }', '{ count = 1 }') };
    applied(await stack.apply(stackOf(echo('a') + echo('b'), module)));
    const forgetful = echo('a') + echo('b') + echo('y') + moved(`component.b.${RESOURCE}`, `component.y.${RESOURCE}`);
    const run = await stack.run(stackOf(forgetful, module), { changedOnly: true });
    expect(errorsOf(run)).toMatchObject([{ summary: 'Source of a move is still declared' }]);
    expect(await stack.jobs(run, 'plan')).not.toContain('component.a');
  });

  it('are what the error for an unclaimed component suggests first', async () => {
    await here.startWorker();
    const stack = await appliedStack();
    const [error] = errorsOf(await stack.plan(stackOf(echo('x') + echo('b') + echo('user'))));
    expect(error!.detail).toMatch(/moved block with from = component\.a .* removed block/);
  });
});

describe('a crash', () => {
  it('at any write of the moves leaves every state as it was, and the next pass makes them once', async () => {
    const { db, output } = here.server;
    await here.startWorker();
    const stack = await appliedStack();
    const ids = await idsOf(stack);
    const run = await stack.run(AFTER);
    const tables = ['Deployment', 'ComponentInstance', 'StateVersion', 'MovedState'];
    const rows = () => Promise.all(tables.map((table) => db.$queryRawUnsafe(`SELECT * FROM "${table}" ORDER BY 1, 2`)));
    const before = await rows();

    // The connection dies in a transaction's nth write. A sequence tells of that, since no rollback undoes it.
    const script = `
      CREATE TABLE crash AS SELECT 1 AS write;
      CREATE SEQUENCE crashed MINVALUE 0;
      CREATE FUNCTION crash() RETURNS trigger LANGUAGE plpgsql AS $$
      DECLARE count int := coalesce(nullif(current_setting('test.writes', true), ''), '0')::int + 1;
      BEGIN
        PERFORM set_config('test.writes', count::text, true);
        IF count = (SELECT write FROM crash) THEN
          PERFORM setval('crashed', count), pg_terminate_backend(pg_backend_pid()), pg_sleep(10);
        END IF;
        RETURN NULL;
      END $$;
      ${tables.map((table) => `CREATE TRIGGER crash AFTER INSERT OR UPDATE OR DELETE ON "${table}" EXECUTE FUNCTION crash();`).join('')}`;
    await withClient(here.server.settings.databaseUrl, (client) => client.query(script));
    onTestFinished(async () => {
      await db.$executeRawUnsafe('DROP FUNCTION crash CASCADE');
    });
    const crashedAt = async () =>
      Number((await db.$queryRaw<any[]>`SELECT CASE WHEN is_called THEN last_value ELSE 0 END AS n FROM crashed`)[0].n);
    const isApplied = async () => (await stack.client.run(run.id)).status === 'applied';

    await stack.client.approve(run.id, {});
    let write = 1;
    for (; ; write++) {
      await until(async () => (await crashedAt()) === write || isApplied());
      if (await isApplied()) break;
      expect(await rows(), `write ${write}`).toEqual(before);
      await db.$executeRaw`UPDATE crash SET write = write + 1`;
      here.server.app.get(RunWaker).wake(run.id);
    }
    expect(write).toBeGreaterThan(15);
    expect(output()).toContain('Could not move a run on');
    expect(await idsOf(stack)).toEqual({ x: ids.a, y: ids.b, user: ids.user });
    expect(await audited(stack, 'state.moved')).toHaveLength(1);
    expect(await versionsOf(stack, 'component.y')).toHaveLength(1);
  });
});

describe('after a lost apply', () => {
  /** The first apply of component.a is cut off once its engine has started. */
  async function held() {
    let isLosing = true;
    const started = gate();
    const worker = await here.startWorker({
      async before({ task, call }) {
        if (!isLosing || task.kind !== 'apply') return;
        await call('GET plan');
        await call('POST engine');
        started.open();
        await gate().opened;
      },
    });
    const stack = await here.stack();
    const [run] = await stack.start(stackOf(echo('a')), { autoApprove: true });
    await started.opened;
    const lost = worker.claimed.at(-1)!;
    const lose = async () => {
      worker.silent = true;
      await here.pass(LEASE_SECONDS * 1.25);
      expect(await settled(stack.client, run!)).toMatchObject({ status: 'failed' });
      [worker.silent, isLosing] = [false, false];
    };
    return { stack, lost, lose, resume: () => stack.client.resume(deploymentOf(stack), { reason: 'Seen to.' }) };
  }
  const renamed = stackOf(echo('x') + moved('component.a', 'component.x'));

  it('a late state follows its component to the new address', async () => {
    const { stack, lost, lose, resume } = await held();
    await lost.call('POST state', { state: echoState({ id: 'first' }) });
    await lose();
    await resume();
    applied(await stack.apply(renamed));
    await lost.call('POST state', { state: echoState({ id: 'late', serial: 20 }) });
    expect(await idsOf(stack)).toEqual({ x: 'first' });
    expect((await versionsOf(stack, 'component.x'))[0]).toMatchObject({ serial: 20, recoverable: true });
  });

  it('a waiting run asks again before it creates what was at risk under the old address', async () => {
    const { stack, lose, resume } = await held();
    const [waiting] = await stack.start(renamed, { autoApprove: true });
    await lose();
    await resume();
    expect(await settled(stack.client, waiting!)).toMatchObject({
      status: 'awaiting_approval',
      reason: expect.stringContaining(`would create what was at risk: component.a.${RESOURCE}`),
    });
  });
});
