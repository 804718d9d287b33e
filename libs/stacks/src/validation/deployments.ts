import type { Report } from '../diagnostics.js';
import { Constants, primitiveText } from '../loading/constants.js';
import type { Declarations, DeploymentBlock, DeploymentDeclarations } from '../model.js';
import { checkOrder } from './deployment-order.js';
import { checkDeploymentReferences } from './deployment-references.js';
import { checkGivenInputs, checkRequiredInputs } from './inputs.js';
import { inDependencyOrder, localItems, type LocalItem } from './items.js';
import { passInputs } from './mark-flow.js';
import { anywhere, marksOf, objectOf, type Marked, type MarkedScope } from './marks.js';

const AWS_AUDIENCE = /\b(amazon)?aws\b/i;

export function checkDeployments(configuration: Declarations, report: Report): void {
  const { root, deployments: declarations } = configuration;
  const { deployments, locals, publishOutputs } = declarations;
  const orderedLocals = inDependencyOrder(localItems(locals), report);
  checkDeploymentReferences(configuration, orderedLocals, report);
  checkOrder(declarations, report);

  const scope = markedScope(declarations, orderedLocals);
  for (const deployment of deployments.values()) {
    checkName(deployment, report);
    const caller = { ...deployment, title: `deployment "${deployment.name}"`, variables: root.variables, locals };
    checkRequiredInputs(caller, report);
    checkGivenInputs(caller, report);
    passInputs(caller, scope, report);
  }

  checkAudiences(declarations, report);

  for (const { name, value } of publishOutputs.values()) {
    const { ephemeral } = anywhere(marksOf(value, scope));
    if (!ephemeral) continue;
    const detail = `The published output "${name}" would be stored, but its value comes from ${ephemeral}, which is ephemeral. Let the other stack read the value itself.`;
    report.error(value, 'Ephemeral value not allowed', detail);
  }

  // A stack without deployments may be one that is only ever embedded.
  for (const { name, header, ephemeral } of deployments.size > 0 ? root.outputs.values() : []) {
    if (!ephemeral) continue;
    const detail = `A deployment's outputs are stored, so "${name}" cannot be ephemeral. Only an embedded stack's outputs can.`;
    report.error(header, 'Ephemeral output in the root stack', detail);
  }
}

function checkName({ name, header }: DeploymentBlock, report: Report): void {
  if (/^[^:*\p{Cc}]+$/u.test(name)) return;
  const detail = `A deployment's name is part of the subject of its identity tokens, where ":" and "*" would let it pass for another. Choose a name that is not empty, and has neither these nor control characters.`;
  report.error(header, 'Invalid deployment name', detail);
}

/** AWS takes several audiences only with an `azp` claim that picks one, and nothing here says which. */
function checkAudiences({ identityTokens, locals }: DeploymentDeclarations, report: Report): void {
  for (const { audience } of identityTokens.values()) {
    const list = new Constants(report, locals).follow(audience);
    const names = [...new Set(list.kind === 'tuple' ? list.items.flatMap((item) => primitiveText(item) ?? []) : [])];
    const forAws = names.find((name) => AWS_AUDIENCE.test(name));
    if (names.length < 2 || forAws === undefined) continue;
    const detail = `AWS refuses a token with several audiences. Give "${forAws}" an identity_token block of its own.`;
    report.warn(audience, 'Several audiences in a token for AWS', detail);
  }
}

function markedScope({ identityTokens, stores }: DeploymentDeclarations, locals: readonly LocalItem[]): MarkedScope {
  const byName = (names: Iterable<string>, marked: (name: string) => Marked): Marked =>
    objectOf(new Map([...names].map((name) => [name, marked(name)])));
  const varsets = byName(stores.keys(), (name) => ({
    members: new Map([['stable', {}]]),
    rest: { outer: { ephemeral: `store.varset.${name}` } },
  }));

  const members = new Map<string, Marked>();
  const scope = new Map<string, Marked>([
    ['local', { members }],
    ['store', byName(['varset'], () => varsets)],
    [
      'identity_token',
      byName(identityTokens.keys(), (name) => ({ outer: { ephemeral: `identity_token.${name}.jwt` } })),
    ],
  ]);
  for (const { local } of locals) members.set(local.name, marksOf(local.value, scope));
  return scope;
}
