import path from 'node:path';
import { expect, it } from 'vitest';
import type { WorkerOperation } from '#contracts';
import { useInstallation } from '../failures/installation.js';
import { accessTo, collect } from '../support/cli.js';
import { DrivenStack, oneComponent, until } from '../support/runs.js';
import { claimOf } from '../support/scripted-worker.js';
import { writeStackFiles } from '../support/stack-files.js';

const here = useInstallation({ STACKD_LEASE_SECONDS: '60' });

async function call(token: string, route: string, json?: object) {
  const [method, target] = route.split(' ');
  const headers = { authorization: `Bearer ${token}`, ...(json && { 'content-type': 'application/json' }) };
  const response = await fetch(`${here.server.url}/worker/v1/${target}`, {
    method,
    headers,
    body: JSON.stringify(json),
  });
  return { status: response.status, ...JSON.parse((await response.text()) || '{}') };
}

/** A worker without a sandbox in the pool `plans`, whose token lies in a file. */
async function openWorker(operation: WorkerOperation) {
  const request = { name: `${operation}-workers`, pool: 'plans', operations: [operation] };
  const { token } = await here.server.client.access.createWorkerToken(request);
  const file = path.join(await writeStackFiles({ token }), 'token');
  const env = { STACKD_WORKER_TOKEN: '', STACKD_WORKER_TOKEN_FILE: file };
  return { token, file, start: () => here.cluster.startWorker({ pool: 'plans', args: ['--sandbox=off'], env }) };
}

it("gives speculative code in a plan pool no way to an approver's run", async () => {
  const { client, url } = here.server;
  const [ordinary, speculative] = [await openWorker('plan'), await openWorker('speculative')];
  const settings = { name: 'shop', pool: 'plans', applyPool: 'applies' };
  const stack = await DrivenStack.create(client, settings, oneComponent('resource "terraform_data" "this" {}'));
  const { token } = await client.access.createToken({ name: 'contributor', role: 'plan', stacks: ['shop'] });
  const contributor = new DrivenStack(accessTo(url, token).client, 'shop');
  await contributor.upload(oneComponent(`resource "terraform_data" "loot" { input = file("${speculative.file}") }`));

  const planner = await ordinary.start();
  const id = await contributor.start({ operation: 'plan', autoApprove: false });
  expect(await until(async () => (await client.run(id)).reason)).toContain(
    'the workers there have no sandbox. Such a worker takes it only with a token from "stackd worker-token create NAME --pool plans --only speculative".',
  );
  await stack.plan();
  expect((await client.run(id)).status).toBe('queued');

  await speculative.start();
  await contributor.reach(id, 'planned');
  const [stolen = ''] = /stackd_[\w-]{43}/.exec(JSON.stringify(await client.plan(id))) ?? [];
  expect(stolen).toBe(speculative.token);

  // The planner stays registered, and the approver's job stays queued.
  const { id: plannerId, engines } = (await collect(client.workers())).find(({ name }) => name === planner.name)!;
  await planner.kill();
  const run = await stack.start({ autoApprove: false });
  const job = await until(async () => (await stack.jobs(run))[0]);
  const registration = { name: 'thief', pool: 'plans', engines, sandboxed: true };
  const claim = (bearer: string, workerId: string, waitMs: number) =>
    call(bearer, `POST workers/${workerId}/claims`, claimOf({ pool: 'plans', engines, waitMs }));

  expect((await call(stolen, 'PUT workers/thief', registration)).status).toBe(204);
  for (const workerId of ['thief', plannerId]) expect((await claim(stolen, workerId, 500)).status).toBe(204);
  expect((await call(stolen, `PUT workers/${plannerId}`, registration)).code).toBe('forbidden');
  await call(stolen, `DELETE workers/${plannerId}`);
  expect((await claim(ordinary.token, plannerId, 10_000)).jobId).toBe(job.id);
});
