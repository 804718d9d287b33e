import { expect, it } from 'vitest';
import { ProblemError } from '#contracts';
import { folderWith, launch } from './support/command-line.js';
import { scriptedRuns } from './support/scripted-runs.js';

const PROMPT = 'Answer: ';

async function prompted(...deployments: string[]) {
  const { api, url, runs } = await scriptedRuns(...deployments);
  for (const run of runs) run.planRound('awaiting_approval');
  const command = launch(['apply', folderWith()], { url, terminal: true });
  command.type('yes\r');
  await command.sees(PROMPT);
  const bodies = (verb: string) => api.calls(`POST /v1/runs/run-dev/${verb}`).map(({ body }) => body);
  return { api, runs, run: runs[0]!, command, bodies };
}

it('asks for each round, and approves the round that it showed', async () => {
  const { run, command, bodies } = await prompted('dev');
  run.onApproval = () => run.become('applying').planRound('awaiting_approval');
  command.type('yes\r');
  await command.sees(PROMPT, 2);
  expect(command.shown()).toContain('Plan for deployment dev, round 2');
  run.onApproval = () => run.become('applied');
  command.type('yes\r');
  expect((await command.done).status).toBe(0);
  expect(bodies('approve')).toEqual([{ round: 1 }, { round: 2 }]);
});

it.each([
  ['"y"', 'y\r'],
  ['"YES"', 'YES\r'],
  ['an empty line', '\r'],
  ['the end of input', '\x04'],
])('discards on %s, whatever was typed before the plan was shown', async (_name, keys) => {
  const { command, bodies } = await prompted('dev');
  command.type(keys);
  expect((await command.done).status).toBe(1);
  expect([bodies('approve'), bodies('discard')]).toEqual([[], [{ round: 1 }]]);
});

it('asks about one deployment at a time, each directly under its plan', async () => {
  const { runs, command } = await prompted('dev', 'prod');
  expect(command.shown().match(/Plan for deployment/g)).toHaveLength(1);
  command.type('yes\r');
  await command.sees(PROMPT, 2);
  command.type('no\r');
  await command.done;
  const order = [...command.shown().matchAll(/(?:Plan for deployment|Apply this plan to) (\w+)/g)].map(
    ([, name]) => name,
  );
  expect(order).toEqual([order[0], order[0], order[2], order[2]]);
  const statuses = Object.fromEntries(runs.map(({ run }) => [run.deployment, run.status]));
  expect(statuses).toEqual({ [order[0]!]: 'applied', [order[2]!]: 'discarded' });
});

it('withdraws the question when someone else approves', async () => {
  const { run, command, bodies } = await prompted('dev');
  run.become('approved');
  await command.sees('no longer waits');
  run.become('applied');
  expect((await command.done).status).toBe(0);
  expect([...bodies('approve'), ...bodies('discard')]).toEqual([]);
});

it('fails when the plan went stale while it was read', async () => {
  const { run, command } = await prompted('dev');
  run.onApproval = () => {
    run.become('stale', 'The state changed.');
    throw new ProblemError('plan_stale', 'Plan again.');
  };
  command.type('yes\r');
  expect((await command.done).status).toBe(1);
  expect(command.shown()).toContain('dev: stale: The state changed.');
});

it('waits for someone else when this caller may not approve', async () => {
  const { run, command } = await prompted('dev');
  run.onApproval = () => {
    throw new ProblemError('forbidden', 'This token may not approve.');
  };
  command.type('yes\r');
  await command.sees('This token may not approve.');
  run.become('applied');
  expect((await command.done).status).toBe(0);
});

it('cancels on Ctrl-C at the question', async () => {
  const { api, run, command, bodies } = await prompted('dev');
  api.routes['POST /v1/runs/run-dev/cancel'] = () => run.become('cancelled').run;
  command.type('\x03');
  expect((await command.done).status).toBe(1);
  expect([bodies('cancel'), bodies('discard')]).toEqual([[{}], []]);
});

it('does not ask when a rule approved the plan, and honours NO_COLOR', async () => {
  const { url, runs } = await scriptedRuns('dev');
  runs[0].planRound('approved').become('applied');
  const apply = (env = {}) => launch(['apply', folderWith()], { url, terminal: true, env }).done;
  const [coloured, uncoloured] = [await apply(), await apply({ NO_COLOR: '1' })];
  expect(coloured.status).toBe(0);
  expect(coloured.stdout).not.toContain(PROMPT);
  expect(coloured.stdout).toContain('\x1b[32m');
  expect(uncoloured.stdout).not.toContain('\x1b[32m');
});
