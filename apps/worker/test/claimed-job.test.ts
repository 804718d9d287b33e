import { pino } from 'pino';
import { expect, it } from 'vitest';
import { ProblemError } from '#contracts';
import { ClaimedJob } from '../src/jobs/claimed-job.js';

it('does not warn of a lost lease when a heartbeat crosses its own result', async () => {
  const warnings: string[] = [];
  const logger = pino({ level: 'warn' }, { write: (line) => warnings.push(line) });
  let refusals = 0;
  const api = {
    async heartbeat() {
      refusals++;
      throw new ProblemError('lease_lost', 'The job has ended.');
    },
    // The server has stored the result, and its answer is slow.
    result: () => expect.poll(() => refusals).toBeGreaterThan(1),
  };
  const assignment = { task: { secrets: [] }, leaseSeconds: 0.03, timeLimitSeconds: 100 };
  const job = new ClaimedJob(assignment as any, api as any, logger, {} as any, 30);
  await using _lease = job.control;

  await job.report({ outcome: 'applied', outputs: [] });
  expect(warnings).toEqual([]);
});
