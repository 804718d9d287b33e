import { expect, it } from 'vitest';
import type { PlanView } from '#contracts';
import { checkApproval } from '#planner';
import {
  block,
  change,
  deployment,
  echo,
  evaluated,
  failed,
  fileText,
  planned,
  planning,
  planOf,
  Round,
  runOf,
} from './support.js';

const check = (reason = '"No."') =>
  block('check', 'condition = context.plan.changes.remove == 0', `reason = ${reason}`);
const rule = (name: string, reason?: string) => block(`orchestrate "auto_approve" "${name}"`, check(reason));
const GROUP =
  block('deployment_auto_approve "a"', check()) +
  block('deployment_auto_approve "b"', check()) +
  block('deployment_group "g"', 'auto_approve_checks = [deployment_auto_approve.a, deployment_auto_approve.b]') +
  deployment('deployment_group = deployment_group.g');

const [PASS, FAIL] = [
  { passes: true, reason: 'Unused.' },
  { passes: false, reason: 'No.' },
];

function checking(deployments: string, view?: Partial<PlanView>) {
  const run = runOf(echo('app'), deployments);
  const { plan } = planOf(planning(run).finish('plan app', planned({}, view)));
  return new Round((jobs) => checkApproval(run, plan, [], jobs));
}

it('leaves a plan to a person if there is no rule', () => {
  expect(checking(deployment()).decision).toMatchObject({ kind: 'manual', reason: undefined });
});

it.each([
  [[PASS, PASS], { kind: 'approved', reason: 'Approved by "a" and "b"' }],
  [[PASS, FAIL], { kind: 'manual', reason: 'Not approved automatically: No.', sensitive: false }],
  [null, { kind: 'manual' }],
])("needs all of a group's checks to pass, whatever other rules there are (%#)", (answer, decision) => {
  const round = checking(GROUP + rule('any'));
  expect(round.requested).toEqual(['evaluate']);
  expect(round.finish('evaluate', evaluated(answer)).decision).toMatchObject(decision);
});

it('approves if one stack-wide rule passes, although another cannot be evaluated', () => {
  const round = checking(deployment() + rule('broken') + rule('sound'));
  expect(round.finish('evaluate', failed()).decision.kind).toBe('pending');
  expect(round.finish('evaluate', evaluated([PASS])).decision).toEqual({
    kind: 'approved',
    reason: 'Approved by "sound"',
  });
});

it("does not approve by a rule that cannot be evaluated, and gives the rule's errors as warnings", () => {
  expect(checking(GROUP).finish('evaluate', failed()).decision).toMatchObject({
    kind: 'manual',
    warnings: [{ severity: 'warning', summary: 'Job failed' }],
  });
});

it('does not approve a plan with parts that stackd cannot read', () => {
  expect(checking(GROUP, { unrecognized: ['field 99'] }).decision.kind).toBe('manual');
});

it('shows a forgotten resource to the rules as a removal', () => {
  const { compiled } = checking(GROUP, { resources: [change('forget')] }).spec('evaluate');
  expect(fileText(compiled, 'main.tf')).toMatch(/\bremove"? = 1\b/);
});

it('marks a reason as sensitive if its check holds a secret', () => {
  const round = checking(deployment() + rule('a', 'nonsensitive(sensitive("hunter2"))'));
  expect(round.finish('evaluate', evaluated([FAIL])).decision).toMatchObject({ kind: 'manual', sensitive: true });
});
