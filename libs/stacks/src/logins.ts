import { describeBlock } from './loading/body.js';
import type { ComponentBlock, StackBlock } from './model.js';
import type { Module } from './module-model.js';
import { resourcesIn } from './modules/module-providers.js';
import { modulesUnder } from './stack-tree.js';

/** The form of a login component, for messages. */
export const LOGIN_FORM =
  'a login component, whose module has only ephemeral resources and ephemeral outputs, as in ephemeral "aws_eks_cluster_auth" "this" { … } with output "token" { value = …, ephemeral = true }. Each job that reads such an output opens its own credential.';

const logins = new WeakMap<Module, boolean>();

/** A login component has no state and no job. Its module is called in each job that reads one of its outputs. */
export function isLogin(call: ComponentBlock | StackBlock): boolean {
  if (call.kind !== 'component' || !call.module) return false;
  const result = logins.get(call.module) ?? whyNoLogin(call.module) === undefined;
  logins.set(call.module, result);
  return result;
}

/** What keeps a module from being that of a login component. */
export function whyNoLogin(module: Module): string | undefined {
  const outputs = [...module.outputs.values()];
  if (outputs.length === 0) return 'it has no output';

  const tree = [...modulesUnder([module])];
  const blocks = tree.flatMap((each) => each.blocks);
  const resources = resourcesIn(blocks);
  const stateful =
    resources.find(({ type }) => type !== 'ephemeral') ??
    blocks.find(({ type }) => type === 'import' || type === 'removed');
  if (stateful) return `it has the block ${describeBlock(stateful)}`;

  const stored = outputs.find(({ ephemeral }) => !ephemeral);
  if (stored) return `its output "${stored.name}" is not ephemeral`;
  // A module that is not fetched yet may have one.
  const isWhole = tree.every(({ calls }) => calls.every((call) => call.module));
  return resources.length === 0 && isWhole ? 'it has no ephemeral resource' : undefined;
}
