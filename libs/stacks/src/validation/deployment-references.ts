import { referencesIn, type Expression } from '#hcl';
import { didYouMean, listOf, type Report } from '../diagnostics.js';
import type { Declarations } from '../model.js';
import type { Target, TargetKind } from '../target.js';
import { idOf, type LocalItem } from './items.js';
import {
  checkDeclared,
  checkProviderFunctions,
  reportMissingAttribute,
  wellFormed,
  type Language,
} from './references.js';

const FROM_COMPONENT = 'Only component files have it.';
const FROM_OUTPUT = `${FROM_COMPONENT} A publish_output block reads a stack's outputs as deployment.NAME.OUTPUT.`;

const DEPLOYMENT_LANGUAGE: Language = {
  forms: {
    local: 'local.NAME',
    identity_token: 'identity_token.NAME.jwt',
    store: 'store.varset.NAME.KEY',
    upstream_input: 'upstream_input.NAME.OUTPUT',
    deployment: 'deployment.NAME',
    deployment_group: 'deployment_group.NAME',
    deployment_auto_approve: 'deployment_auto_approve.NAME',
    context: 'context.plan',
  },
  foreign: new Map([
    ['var', `${FROM_COMPONENT} Deployment files share values through locals, and take them from stores.`],
    ['component', FROM_OUTPUT],
    ['stack', FROM_OUTPUT],
    ['provider', FROM_COMPONENT],
    ['terraform', FROM_COMPONENT],
    ['each', 'No block of a deployment file takes for_each.'],
    ['path', 'Only modules have paths.'],
  ]),
};

/** What each argument may refer to, itself or through locals. */
const PLACES = {
  "a deployment's inputs": ['identity_token', 'store', 'upstream_input'],
  'an audience': [],
  'a published output': ['deployment', 'store', 'upstream_input'],
  'an approval check': ['context', 'deployment', 'store', 'upstream_input'],
} satisfies Record<string, TargetKind[]>;

const CONTEXT = ['operation', 'success', 'errors', 'warnings', 'plan'];
const CONTEXT_PLAN = ['mode', 'applyable', 'replans', 'deployment', 'changes', 'component_changes'];

/** `locals` come with dependencies first. */
export function checkDeploymentReferences(
  configuration: Declarations,
  locals: readonly LocalItem[],
  report: Report,
): void {
  const reachedByLocal = new Map<string, Target[]>();

  /** Checks an expression, and gives one target of each kind that it reaches. */
  function reach(expression: Expression): Target[] {
    checkProviderFunctions(expression, configuration.root, report);
    const targets = referencesIn(expression).flatMap((each) => wellFormed(each, DEPLOYMENT_LANGUAGE, report) ?? []);
    for (const target of targets) checkTarget(target, expression, configuration, report);
    const all = targets.flatMap((target) =>
      target.kind === 'local' ? (reachedByLocal.get(idOf(target)) ?? []) : target,
    );
    return [...new Map(all.map((target) => [target.kind, target])).values()];
  }

  function check(expression: Expression | undefined, place: keyof typeof PLACES): void {
    const allowed: TargetKind[] = PLACES[place];
    const targets = expression ? reach(expression) : [];
    for (const { kind, span } of targets.filter((target) => !allowed.includes(target.kind))) {
      const detail = `${kind} is not available to ${place}, which may refer to ${listOf(['local', ...allowed])} only.`;
      report.error(span, 'Reference not allowed here', detail);
    }
  }

  const { deployments, identityTokens, publishOutputs, approvalRules, orchestrateRules } = configuration.deployments;
  for (const { id, local } of locals) reachedByLocal.set(id, reach(local.value));
  for (const { inputs } of deployments.values()) check(inputs, "a deployment's inputs");
  for (const { audience } of identityTokens.values()) check(audience, 'an audience');
  for (const { value } of publishOutputs.values()) check(value, 'a published output');
  for (const { condition, reason } of [...approvalRules.values(), ...orchestrateRules].flatMap(
    ({ checks }) => checks,
  )) {
    check(condition, 'an approval check');
    check(reason, 'an approval check');
  }
}

function checkTarget(target: Target, within: Expression, { deployments, root }: Declarations, report: Report): void {
  const checkAttribute = (position: number, owner: string, names: readonly string[]): void => {
    const step = target.rest[position];
    if (step?.name === undefined || names.includes(step.name)) return;
    const wayOut = didYouMean(step.name, names) || (names.length > 0 ? ` It has ${listOf(names)}.` : '');
    const detail = `${owner} has no attribute "${step.name}".${wayOut}`;
    reportMissingAttribute(step.node, [within], { summary: 'Unsupported attribute', detail }, report);
  };

  switch (target.kind) {
    case 'local':
      checkDeclared(target, 'local value', deployments.locals, report);
      break;
    case 'identity_token':
      if (checkDeclared(target, target.kind, deployments.identityTokens, report))
        checkAttribute(0, idOf(target), ['jwt']);
      break;
    case 'store':
      checkDeclared(
        target,
        'store',
        new Map([...deployments.stores].map(([name, store]) => [`varset.${name}`, store])),
        report,
      );
      break;
    case 'upstream_input':
      checkDeclared(target, target.kind, deployments.upstreamInputs, report);
      break;
    case 'deployment':
      if (!checkDeclared(target, target.kind, deployments.deployments, report)) break;
      checkAttribute(0, idOf(target), [...root.outputs.keys(), 'deployment_name']);
      break;
    case 'context':
      checkAttribute(0, 'context', CONTEXT);
      if (target.rest[0]?.name === 'plan') checkAttribute(1, 'context.plan', CONTEXT_PLAN);
      break;
    default:
  }
}
