import type { Expression } from '#hcl';
import type { DeploymentBlock, DeploymentDeclarations } from '../model.js';
import type { TargetKind } from '../target.js';
import { targetsIn } from './items.js';

/** The names of one kind that these expressions of the deployment files refer to, themselves or through locals. */
export function namesReached(
  { locals }: DeploymentDeclarations,
  expressions: readonly (Expression | undefined)[],
  kind: TargetKind,
): Set<string> {
  const names = new Set<string>();
  const reached = new Set(expressions);
  for (const expression of reached) {
    for (const target of targetsIn(expression)) {
      if (target.kind === kind) names.add(target.name);
      if (target.kind === 'local') reached.add(locals.get(target.name)?.value);
    }
  }
  return names;
}

/** What a run of this deployment may evaluate of the deployment files. */
export function expressionsFor(
  { publishOutputs, orchestrateRules }: DeploymentDeclarations,
  { inputs, group }: DeploymentBlock,
): (Expression | undefined)[] {
  const checks = [...(group?.approvalRules ?? []), ...orchestrateRules].flatMap((rule) => rule.checks);
  return [
    inputs,
    ...[...publishOutputs.values()].map(({ value }) => value),
    ...checks.flatMap(({ condition, reason }) => [condition, reason]),
  ];
}
