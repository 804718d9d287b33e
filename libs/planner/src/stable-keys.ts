import { targetsIn } from '#compiler';
import type { DeploymentDeclarations } from '#stacks';

/** Whether the deployment files read this key of a store through `stable`, and so allow it to be saved. */
export function isReadAsStable(declarations: DeploymentDeclarations, store: string, key: string): boolean {
  const { deployments, locals, identityTokens, publishOutputs, groups, orchestrateRules } = declarations;
  const rules = [...[...groups.values()].flatMap(({ approvalRules }) => approvalRules), ...orchestrateRules];
  const expressions = [
    ...[...deployments.values()].flatMap(({ inputs }) => inputs ?? []),
    ...[...locals.values(), ...publishOutputs.values()].map(({ value }) => value),
    ...[...identityTokens.values()].map(({ audience }) => audience),
    ...rules.flatMap(({ checks }) => checks.flatMap(({ condition, reason }) => [condition, reason])),
  ];
  return expressions
    .flatMap(targetsIn)
    .some(
      ({ kind, name, rest }) =>
        kind === 'store' && name === `varset.${store}` && rest[0]?.name === 'stable' && (rest[1]?.name ?? key) === key,
    );
}
