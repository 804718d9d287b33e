import { describe, expect, it } from 'vitest';
import { collect } from '../support/cli.js';
import { gate, startCloud } from '../support/cloud.js';
import { descendantsOf, isAlive } from '../support/process.js';
import { component, DrivenStack, gatedStack, oneComponent, oneComponentWithToken, until } from '../support/runs.js';
import { enginesSampledBy } from '../support/samples.js';
import { settled } from '../support/stacks.js';
import { engines } from '../support/tools.js';
import { inOwnPool, summariesOf, useInstallation, withEngineScript } from './installation.js';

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

  it.each(enginesSampledBy('terraform'))(
    'by cancelling interrupts $name once, and stores its state',
    async (engine) => {
      const stack = await gatedStack(here.server.client, inOwnPool(`cancelled-${engine.name}`));
      await here.cluster.startWorker({ pool: stack.name, engine });
      const id = await stack.startAndHold();
      await Promise.all([stack.client.cancel(id, {}), stack.client.cancel(id, {})]);

      expect((await stack.reach(id, 'cancelled')).atRisk).toEqual([]);
      await expectBothRecorded(stack);
      expect((await stack.log(id)).match(/interrupts? received/gi)).toEqual(['Interrupt received']);
      await stack.apply();
      expect(await stack.recorded()).toEqual(stack.marked());
    },
  );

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
    expect(run.hold?.atRisk).toEqual(run.atRisk);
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

describe.concurrent('linked stacks', () => {
  const passing = (module: string, deployments: string) => ({
    'main.tfcomponent.hcl': `
      variable "value" { type = string }
      ${component('app', 'inputs = { value = var.value }')}
      output "value" {
        type  = string
        value = component.app.value
      }`,
    'main.tfdeploy.hcl': deployments,
    'app/main.tf': `
      variable "value" {}
      resource "terraform_data" "a" { input = var.value }
      output "value" { value = terraform_data.a.output }
      ${module}`,
  });
  const publishing = (value: string) =>
    passing(
      '',
      `deployment "dev" { inputs = { value = "${value}" } }
       publish_output "value" { value = deployment.dev.value }`,
    );
  const reading = (upstream: string, module = '') =>
    passing(
      module,
      `upstream_input "up" {
         type   = "stack"
         source = "app.terraform.io/default/default/${upstream}"
       }
       deployment "dev" { inputs = { value = upstream_input.up.value } }`,
    );

  async function linked(pool: string, worker = {}) {
    const { client } = here.server;
    await here.cluster.startWorker({ pool, ...worker });
    const up = await DrivenStack.create(client, { name: `${pool}-up`, pool }, publishing('one'));
    const down = await DrivenStack.create(client, { name: `${pool}-down`, pool }, reading(up.name));
    await here.server.cli(['stack', 'grant', up.name, down.name]);
    await up.apply();
    await down.apply();
    return {
      up,
      down,
      triggered: async () => (await collect(client.runs(down.name))).filter(({ author }) => author === null),
    };
  }

  async function cancelledLate(stack: DrivenStack, request = {}) {
    const id = await stack.start(request);
    for await (const event of stack.client.events(id))
      if (event.type === 'resource' && event.step === 'finished') break;
    await stack.client.cancel(id, {});
    return settled(stack.client, { id });
  }

  it.for(engines)('hear of an apply and a destroy on $name that a cancel came too late for', async (engine) => {
    // It takes longer than a heartbeat to end, and would not survive an interrupt.
    const script = `${engine.path} "$@"; status=$?; [ "$1" = apply ] && sleep 3; exit $status`;
    const { up, down, triggered } = await linked(`late-${engine.name}`, await withEngineScript(script, engine.path));
    await up.upload(publishing('two'));
    expect(await cancelledLate(up)).toMatchObject({ status: 'applied', reason: expect.stringContaining('too late') });
    const [run] = await triggered();
    await down.reach(run!.id, 'awaiting_approval');
    expect(JSON.stringify(await down.client.plan(run!.id, 1))).toContain('"two"');

    await cancelledLate(down, { operation: 'destroy' });
    expect(await down.recorded()).toEqual({});
    await up.upload(publishing('three'));
    await up.apply();
    expect(await triggered()).toHaveLength(1);
  });

  it('follow a change with the last configuration that succeeded, also one that was being applied', async () => {
    const { up, down, triggered } = await linked('last-applied');
    const succeeded = down.configurationId;
    const failing = 'resource "terraform_data" "b" {\n provisioner "local-exec" { command = "false" }\n}';
    await down.upload(reading(up.name, failing));
    await down.reach(await down.start(), 'failed');
    expect((await down.client.checkDrift(down.name)).runs).toMatchObject([{ configurationId: succeeded }]);

    const { open, opened } = gate();
    const cloud = await startCloud(() => opened);
    await down.upload(reading(up.name, cloud.resource('c')));
    await down.start();
    await until(() => cloud.marks.length > 0);
    await up.upload(publishing('two'));
    await up.apply();
    open();
    await until(async () => (await triggered())[0]?.status === 'awaiting_approval');
    expect(await triggered()).toMatchObject([
      { configurationId: down.configurationId },
      { configurationId: succeeded, status: 'cancelled' },
    ]);
  });
});
