import { describe, expect, it } from 'vitest';
import { collect } from '../support/cli.js';
import { descendantsOf, isAlive } from '../support/process.js';
import { gatedStack, oneComponent, oneComponentWithToken, DrivenStack, until } from '../support/runs.js';
import { engines } from '../support/tools.js';
import { inOwnPool, summariesOf, useInstallation } from './installation.js';

const here = useInstallation({ STACKD_LEASE_SECONDS: '30' });

/** An interrupted provisioner leaves its resource in the state, tainted. */
async function expectBothRecorded(stack: Awaited<ReturnType<typeof gatedStack>>) {
  const marked = stack.marked();
  expect(await stack.recorded()).toEqual({ ...marked, 'terraform_data.slow': `!${marked['terraform_data.slow']}` });
}

describe.concurrent('stopping an apply', () => {
  it('by SIGTERM lets it finish, and starts no other job', async () => {
    const stack = await gatedStack(here.server.client, inOwnPool('drained'));
    const other = await DrivenStack.create(here.server.client, { name: 'next', pool: stack.name }, oneComponent(''));
    const worker = await here.cluster.startWorker({ pool: stack.name, args: ['--concurrency', '2'] });
    const id = await stack.startAndHold();
    const stopped = worker.stop();
    await until(() => worker.output().includes('Draining'));
    const waiting = await other.start();
    await other.reach(waiting, 'planning');
    stack.release();

    expect(await stopped).toBe(0);
    await stack.reach(id, 'applied');
    expect(await stack.recorded()).toEqual(stack.marked());
    expect(await other.jobs(waiting)).toMatchObject([{ status: 'queued' }]);
    expect(await collect(stack.client.workers())).not.toContainEqual(expect.objectContaining({ name: worker.name }));
  });

  it('by SIGTERM interrupts it after the drain time, and stores its state', async () => {
    const stack = await gatedStack(here.server.client, inOwnPool('hurried'));
    const worker = await here.cluster.startWorker({ pool: stack.name, args: ['--drain-seconds', '0.2'] });
    const id = await stack.startAndHold();
    expect(await worker.stop()).toBe(0);

    const run = await stack.reach(id, 'failed');
    expect(run.diagnostics.at(-1)!.detail).toContain('The worker was shut down');
    expect(run.atRisk).toEqual([]);
    await expectBothRecorded(stack);
  });

  it.each(engines)('by cancelling interrupts $name once, and stores its state', async (engine) => {
    const stack = await gatedStack(here.server.client, inOwnPool(`cancelled-${engine.name}`));
    await here.cluster.startWorker({ pool: stack.name, engine });
    const id = await stack.startAndHold();
    await Promise.all([stack.client.cancel(id, {}), stack.client.cancel(id, {})]);

    expect((await stack.reach(id, 'cancelled')).atRisk).toEqual([]);
    await expectBothRecorded(stack);
    expect((await stack.log(id)).match(/interrupts? received/gi)).toEqual(['Interrupt received']);
    await stack.apply();
    expect(await stack.recorded()).toEqual(stack.marked());
  });

  it('waits for an engine that ignores the interrupt, until it is forced', async () => {
    const stack = await gatedStack(here.server.client, inOwnPool('forced'));
    const worker = await here.cluster.startWorker({ pool: stack.name, engine: engines[1] });
    const id = await stack.startAndHold();
    const started = descendantsOf(worker.pid, 'tofu');
    expect(started).toHaveLength(1);
    process.kill(started[0]!, 'SIGSTOP');
    await stack.client.cancel(id, {});
    await until(() => worker.output().includes('Interrupting the job'));
    expect((await stack.client.run(id)).status).toBe('applying');

    await stack.client.cancel(id, { force: true });
    const run = await stack.reach(id, 'cancelled');
    expect(started.filter(isAlive)).toEqual([]);
    expect(summariesOf(run)).toContain('Resources at risk');
    expect(run.atRisk).toMatchObject([
      { address: 'terraform_data.quick', step: 'finished', id: stack.cloud.marks[0]!.id },
      { address: 'terraform_data.slow', step: 'started' },
    ]);
  });

  it('at its time limit stores its state, though its identity token has expired', async () => {
    const strict = await here.cluster.startServer({ args: ['--apply-time-limit-seconds', '10'] });
    const stack = await gatedStack(strict.client, inOwnPool('overdue'), oneComponentWithToken);
    await here.cluster.startWorker({ pool: stack.name, serverUrl: strict.url, engine: engines[1] });
    const id = await stack.startAndHold();

    const run = await stack.reach(id, 'failed');
    expect(run.diagnostics.at(-1)!.detail).toContain('The job reached its time limit');
    await expectBothRecorded(stack);
    const [job] = await stack.jobs(id, 'apply');
    const [version] = await collect(stack.client.stateVersions(stack.dev));
    expect(Date.parse(version!.createdAt)).toBeGreaterThan(Number(job!.identities[0]!.claims.exp) * 1000);
  });
});
