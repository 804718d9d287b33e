import { type Block, constantString, type Expression, type Span } from '#hcl';
import { didYouMean, type Report } from '../diagnostics.js';
import { argument, blocksOfType, declareAll, dottedName, lastLabel, requiredArgument } from '../loading/body.js';
import type { Constants } from '../loading/constants.js';
import type { ApprovalRule, GroupBlock } from '../model.js';

export function decodeRule(block: Block, report: Report): ApprovalRule {
  const checks = blocksOfType(block.body.blocks, 'check').map((check) => ({
    condition: requiredArgument(check, 'condition'),
    reason: requiredArgument(check, 'reason'),
  }));
  if (checks.length === 0) {
    const detail = 'A rule without checks would approve every plan. Add a check block with a condition and a reason.';
    report.error(block.header, 'Missing check block', detail);
  }
  return { name: lastLabel(block), header: block.header, checks };
}

export function decodeOrchestrateRules(blocks: readonly Block[], report: Report): ApprovalRule[] {
  for (const { labels, header } of blocks) {
    const [type = ''] = labels;
    if (type === 'replan') {
      const detail =
        'stackd plans deferred work again by itself, in the next round of the run. You can remove this block.';
      report.warn(header, 'orchestrate "replan" has no effect', detail);
    } else if (type !== 'auto_approve') {
      report.error(header, 'Unsupported orchestrate rule', `The rule type must be "auto_approve", not "${type}".`);
    }
  }
  const approving = blocks.filter(({ labels }) => labels[0] === 'auto_approve');
  return [...declareAll(approving, report, (block) => decodeRule(block, report)).values()];
}

export function decodeGroup(
  block: Block,
  rules: ReadonlyMap<string, ApprovalRule>,
  constants: Constants,
  report: Report,
): GroupBlock {
  const written = argument(block, 'auto_approve_checks');
  const list = written && constants.follow(written);
  if (list && list.kind !== 'tuple') {
    const detail = '"auto_approve_checks" must be a list, such as [deployment_auto_approve.no_deletions].';
    report.error(list, 'Invalid auto_approve_checks argument', detail);
  }
  return {
    name: lastLabel(block),
    header: block.header,
    approvalRules: (list?.kind === 'tuple' ? list.items : []).flatMap((item) => ruleNamedBy(item, rules, report) ?? []),
    failureTolerance: constants.count(block, 'failure_tolerance'),
    eagerPlan: constants.choice(block, 'eager_plan', ['on', 'off']) !== 'off',
  };
}

function ruleNamedBy(
  item: Expression,
  rules: ReadonlyMap<string, ApprovalRule>,
  report: Report,
): ApprovalRule | undefined {
  const type = 'deployment_auto_approve';
  const name = constantString(item);
  return name === undefined || name.startsWith(`${type}.`)
    ? blockNamedBy(item, type, rules, report)
    : declaredBlock({ type, name, span: item }, rules, report);
}

/** The block that a reference such as `deployment_group.canary` names. */
export function blockNamedBy<Declared>(
  expression: Expression,
  type: string,
  declared: ReadonlyMap<string, Declared>,
  report: Report,
): Declared | undefined {
  const [root, name, ...rest] = dottedName(expression) ?? [];
  if (root !== type || name === undefined || rest.length > 0) {
    report.error(expression, 'Invalid reference', `Name a ${type} block here, as in ${type}.NAME.`);
    return undefined;
  }
  return declaredBlock({ type, name, span: expression }, declared, report);
}

function declaredBlock<Declared>(
  { type, name, span }: { type: string; name: string; span: Span },
  declared: ReadonlyMap<string, Declared>,
  report: Report,
): Declared | undefined {
  if (!declared.has(name)) {
    const detail = `There is no ${type} "${name}".${didYouMean(name, declared.keys())}`;
    report.error(span, `Reference to undeclared ${type}`, detail);
  }
  return declared.get(name);
}
