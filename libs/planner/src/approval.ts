import { attempt, attributed, Blocked, isTrue, objectCode, type Question, tupleCode } from '#compiler';
import type { Diagnostic, RoundPlan } from '#contracts';
import { type Value, valueAt } from '#hcl';
import type { ApprovalRule } from '#stacks';
import { approvalContext } from './approval-context.js';
import { currentAnswer, deploymentFacts } from './deployment-facts.js';
import { JobBoard } from './job-board.js';
import type { JobRecord, JobRequest, RoundJobs, RunSetting } from './model.js';

export type ApprovalDecision =
  | { readonly kind: 'pending'; readonly requests: readonly JobRequest[] }
  | { readonly kind: 'approved'; readonly reason: string }
  | {
      readonly kind: 'manual';
      readonly reason?: string;
      /** The reason was computed from something that may hold a secret. */
      readonly sensitive?: boolean;
      readonly warnings: readonly Diagnostic[];
    };

const TOPIC = 'approval';

/** Whether the configuration's own rules approve a round. A rule that cannot be evaluated does not. */
export function checkApproval(
  run: RunSetting,
  plan: RoundPlan,
  warnings: readonly Diagnostic[],
  jobs: RoundJobs,
): ApprovalDecision {
  const groupRules = run.deployment.group?.approvalRules ?? [];
  // A group's checks bind its deployments: a stack-wide rule cannot overrule them.
  const alternatives =
    groupRules.length > 0 ? [groupRules] : run.configuration.deployments.orchestrateRules.map((rule) => [rule]);
  if (alternatives.length > 0 && plan.components.some(({ unrecognized }) => unrecognized?.length)) {
    return { kind: 'manual', reason: 'Not approved automatically: stackd cannot read all of the plan.', warnings: [] };
  }
  const board = new JobBoard(jobs);
  const context = approvalContext(run, plan, warnings);

  const results = alternatives.map((rules, index) => {
    // A topic, and so a job, for each: an error in one rule must not keep another from passing.
    const facts = deploymentFacts(run, board, `${TOPIC} ${index}`, {
      context,
      deploymentAttributes: (name) => [
        { name: 'deployment_name', value: { kind: 'string', value: name }, sensitive: false },
      ],
    });
    return { rules, failures: attempt(() => failuresIn(currentAnswer(facts, checksQuestion(rules)))) };
  });
  const obstacles = results.flatMap(({ failures }) => (failures instanceof Blocked ? [failures.obstacle] : []));
  if (obstacles.some(({ kind }) => kind === 'waiting')) return { kind: 'pending', requests: board.requests() };

  const passed = results.find(({ failures }) => !(failures instanceof Blocked) && failures.length === 0);
  if (passed)
    return { kind: 'approved', reason: `Approved by ${passed.rules.map(({ name }) => `"${name}"`).join(' and ')}` };
  const reasons = results.flatMap(({ failures }) =>
    failures instanceof Blocked ? ['A check could not be evaluated.'] : failures,
  );
  return {
    kind: 'manual',
    reason: reasons.length > 0 ? `Not approved automatically: ${reasons.join(' ')}` : undefined,
    sensitive: warnings.some(({ sensitive }) => sensitive) || [...jobs.values()].some(isCheckWithSecrets),
    warnings: obstacles
      .flatMap((obstacle) => (obstacle.kind === 'failed' ? obstacle.diagnostics : []))
      .map((diagnostic) => ({ ...diagnostic, severity: 'warning' })),
  };
}

function isCheckWithSecrets({ spec }: JobRecord): boolean {
  const isCheck = spec.kind === 'evaluate' && spec.questions.some((question) => question.startsWith(TOPIC));
  return isCheck && spec.compiled.holdsSecrets !== false;
}

function checksQuestion(rules: readonly ApprovalRule[]): Question {
  const checks = rules.flatMap((rule) => rule.checks);
  return {
    key: 'checks',
    write: (translator) =>
      tupleCode(
        checks.map(({ condition, reason }) => {
          const shown = translator.value(reason, 'deployment');
          return objectCode([
            ['passes', attributed(condition, `tobool(${translator.value(condition, 'deployment')})`)],
            ['reason', attributed(reason, `issensitive(${shown}) ? "(sensitive)" : tostring(${shown})`)],
          ]);
        }),
      ),
  };
}

function failuresIn(answer: Value): string[] {
  if (!('items' in answer)) return ['The checks gave no answer.'];
  return answer.items
    .filter((check) => !isTrue(check, 'passes'))
    .map((check) => valueAt(check, ['reason']))
    .map((reason) => (reason?.kind === 'string' ? reason.value : 'A check failed.'));
}
