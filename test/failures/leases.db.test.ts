import { zipSync } from 'fflate';
import { describe, expect, it } from 'vitest';
import { inOwnPool, summariesOf } from './installation.js';
import { gate } from '../support/cloud.js';
import { LEASE_SECONDS, useInProcess } from '../support/in-process.js';
import { DrivenStack, oneComponent, until } from '../support/runs.js';
import type { ScriptedJob } from '../support/scripted-worker.js';

const here = useInProcess();

/** The servers end a lease only after they have listened for a whole one. */
const outlastLease = () => here.pass(LEASE_SECONDS * 1.25);

describe('a lost worker', () => {
  it('has its plan made again, and cannot replace the new plan with its own', async () => {
    const stack = await DrivenStack.create(here.server.client, inOwnPool('replanned'), oneComponent(''));
    const first = await here.startWorker({ pool: stack.name, concurrency: 1, before: () => gate().opened });
    const id = await stack.start({ autoApprove: false });
    await until(() => first.claimed.length > 0);
    first.silent = true;
    await here.startWorker({ pool: stack.name });
    await outlastLease();
    await stack.reach(id, 'awaiting_approval');

    const { call } = first.claimed[0]!;
    await expect(call('PUT plan', zipSync({}))).rejects.toThrow('PUT plan 401');
    await stack.client.approve(id, {});
    await stack.reach(id, 'applied');
  });

  it('has its apply taken over only if it never fetched the plan', async () => {
    const stack = await DrivenStack.create(here.server.client, inOwnPool('undelivered'), oneComponent(''));
    const holdApplies =
      (first?: string) =>
      async ({ task, call }: ScriptedJob) => {
        if (task.kind !== 'apply') return;
        if (first) await call(first);
        await gate().opened;
      };
    const deaf = await here.startWorker({ pool: stack.name, concurrency: 1, before: holdApplies() });
    const id = await stack.start();
    const { call } = await until(() => deaf.claimed.find(({ task }) => task.kind === 'apply'));
    deaf.silent = true;
    const second = await here.startWorker({ pool: stack.name, before: holdApplies('GET plan') });
    await outlastLease();
    await until(() => here.server.db.job.count({ where: { runId: id, planFetchedAt: { not: null } } }));
    await expect(call('GET plan')).rejects.toThrow('GET plan 401');

    second.silent = true;
    await outlastLease();
    expect(summariesOf(await stack.reach(id, 'failed'))).toContain('Worker lost');
    expect(second.claimed).toHaveLength(1);
  });

  it('fails a plan at the third attempt', async () => {
    const stack = await DrivenStack.create(here.server.client, inOwnPool('hopeless'), oneComponent(''));
    const worker = await here.startWorker({ pool: stack.name, before: () => gate().opened });
    worker.silent = true;
    const id = await stack.start();
    for (const attempt of [1, 2, 3]) {
      await until(() => worker.claimed.length === attempt);
      await outlastLease();
    }
    const run = await stack.reach(id, 'failed');
    expect(run.diagnostics).toMatchObject([{ summary: 'Worker lost', detail: expect.stringContaining('3 times') }]);
    expect(worker.claimed).toHaveLength(3);
  });
});
