import { decodeJwt } from 'jose';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import type { Claim, Job, WorkerOperation } from '#contracts';
import { JobQueue, queueName } from '#queue';
import { stackWithIdentity, uniqueName } from './support.js';
import { accessTo, collect } from '../support/cli.js';
import { useInProcess } from '../support/in-process.js';
import { DrivenStack, oneComponent, until } from '../support/runs.js';
import { claimOf, SCRIPTED_ENGINE } from '../support/scripted-worker.js';

const here = useInProcess();
beforeEach(() => here.startWorker());

/** For a claim that is to get nothing. */
const BRIEFLY = { waitMs: 300 };
const FAILED = { outcome: 'failed', diagnostics: [], providers: [] };

const call = (token: string, route: string, json: object = {}) => here.server.callAsWorker(token, route, json);

/** A worker that the test plays by hand. */
async function worker(pool: string, operation: WorkerOperation) {
  const { client } = here.server;
  const { name, token } = await client.access.createWorkerToken({
    name: uniqueName('worker'),
    pool,
    operations: [operation],
  });
  const engines = [SCRIPTED_ENGINE];
  return {
    token,
    register: (as = pool, id = name) => call(token, `PUT workers/${id}`, { name, pool: as, engines, sandboxed: true }),
    async claim(terms?: Partial<Claim>) {
      const claim = claimOf({ pool, ...terms });
      return { credential: claim.credential, ...(await call(token, `POST workers/${name}/claims`, claim)) };
    },
  };
}

/** Starts an apply whose component is given a token and a secret, and gives its job of this kind once it is queued. */
async function queuedJob(pools: { pool?: string; applyPool?: string }, kind: string) {
  const stack = await here.stack(pools);
  const { name: set } = await stack.client.createVariableSet({ name: uniqueName('set'), readers: [stack.name] });
  const secret = { set, category: 'terraform', key: 'secret' } as const;
  await stack.client.setVariable(secret, { value: 'for-reading' });
  await stack.client.setVariable(secret, { value: 'for-writing', forApply: true });
  const [run] = await stack.start(stackWithIdentity(set), { autoApprove: true });
  return vi.waitUntil(async () => (await collect(stack.client.jobs(run!.id))).find((job) => job.kind === kind), {
    timeout: 100_000,
  });
}

async function secretsOf({ id }: Job, credential: string, body?: object) {
  const { status: _status, code, ...values } = await call(credential, `POST jobs/${id}/ephemeral`, body);
  if (code) return code;
  const texts = Object.values<string>(values);
  const operation = decodeJwt(texts.find((text) => text.startsWith('eyJ'))!)['terraform_operation'];
  return [operation, texts.find((text) => text.startsWith('for-'))];
}

describe('an apply token', () => {
  it('goes to the running apply job alone: not to a plan job, a finished job, a plan-only token or another pool', async () => {
    const pool = uniqueName('pool');
    const [planner, applier, foreigner] = await Promise.all([
      worker(pool, 'plan'),
      worker(pool, 'apply'),
      worker('pool', 'apply'),
    ]);
    await Promise.all([planner, applier, foreigner].map((each) => each.register()));
    const [plan, apply] = await Promise.all([queuedJob({ pool }, 'plan'), queuedJob({ applyPool: pool }, 'apply')]);
    const queues = await collect(here.server.client.queues());
    expect(queues).toContainEqual({ pool, queued: expect.toSatisfy((count) => count >= 2), running: 0, workers: 2 });

    // The job that checks the deployment's inputs goes first.
    expect((await planner.claim()).task.kind).toBe('evaluate');
    const planning = await planner.claim();
    expect(planning.jobId).toBe(plan.id);
    const asked = { operation: 'apply', kind: 'apply' };
    expect(await secretsOf(plan, planning.credential, asked)).toEqual(['plan', 'for-reading']);
    expect(await secretsOf(apply, planning.credential)).toBe('unauthenticated');

    for (const each of [planner, foreigner]) {
      const { status, credential } = await each.claim(BRIEFLY);
      expect(status).toBe(204);
      expect(await secretsOf(apply, credential)).toBe('unauthenticated');
      expect(await secretsOf(apply, each.token)).toBe('unauthenticated');
    }

    expect((await foreigner.claim({ pool })).code).toBe('forbidden');

    const { credential, jobId } = await applier.claim();
    expect(jobId).toBe(apply.id);
    expect((await planner.claim({ credential, repeated: true })).code).toBe('job_not_claimable');
    expect(await secretsOf(apply, credential)).toEqual(['apply', 'for-writing']);
    expect(await secretsOf(apply, planning.credential)).toBe('unauthenticated');
    expect((await call(credential, `POST jobs/${apply.id}/result`, FAILED)).status).toBe(204);
    expect(await secretsOf(apply, credential)).toBe('lease_lost');
    expect((await call(credential, `POST jobs/${apply.id}/state`, { state: '{}' })).code).toBe('lease_lost');
    expect((await applier.claim({ credential, repeated: true })).code).toBe('job_not_claimable');
  });
});

describe('a forged queue message', () => {
  it("gets no job onto another pool's worker, even one whose token is good for all pools", async () => {
    const { client } = here.server;
    const pool = uniqueName('pool');
    await (await worker(pool, 'apply')).register();
    const job = await queuedJob({ applyPool: pool }, 'apply');

    const queue = JobQueue.connect(here.server.settings.queueUrl);
    onTestFinished(() => queue.close());
    const forged = queueName({ pool: 'default', engine: SCRIPTED_ENGINE, operation: 'apply' });
    await queue.enqueue(forged, ['no-such-job', job.id]);
    await expect.poll(() => queue.size(forged)).toBe(0);
    expect(await collect(client.jobs(job.runId))).toContainEqual(job);
  });
});

describe("a pool's worker token", () => {
  it("neither joins another pool nor removes that pool's workers", async () => {
    const { client } = here.server;
    const own = await worker('own', 'plan');
    const { id } = (await collect(client.workers())).find(({ pool }) => pool === 'default')!;
    expect((await own.register('default')).detail).toContain('--pool own');
    expect((await own.register('own', id)).code).toBe('forbidden');
    await call(own.token, `DELETE workers/${id}`);
    expect(await collect(client.workers())).toContainEqual(expect.objectContaining({ id, pool: 'default' }));
  });
});

it('refuses a speculative job to a worker without a sandbox, whatever it registered as', async () => {
  const { client, url } = here.server;
  await client.createStack({ name: 'forged', pool: 'mixed' });
  const { token } = await client.access.createToken({ name: 'stranger', role: 'plan', stacks: ['forged'] });
  const stack = new DrivenStack(accessTo(url, token).client, 'forged');
  await stack.upload(oneComponent(''));
  const { workerToken } = here.server;
  const engines = [{ name: 'terraform', version: '1.15.5' }];
  await call(workerToken, 'PUT workers/mixed', { name: 'mixed', pool: 'mixed', engines, sandboxed: true });
  const run = await stack.start({ operation: 'plan', autoApprove: false });
  const job = await until(async () => (await stack.jobs(run))[0]);

  const claim = (terms: Partial<Claim>) =>
    call(workerToken, 'POST workers/mixed/claims', claimOf({ pool: 'mixed', ...terms }));
  expect((await claim({ sandboxed: false, ...BRIEFLY })).status).toBe(204);
  expect((await claim({ sandboxed: true })).jobId).toBe(job.id);
});

it('makes no token that is good for speculative jobs and for others', async () => {
  const request = { name: 'both', pool: 'plans', operations: ['speculative' as const, 'plan' as const] };
  await expect(here.server.client.access.createWorkerToken(request)).rejects.toThrow('"speculative" alone');
});
