import type { Report } from '../diagnostics.js';
import type { Loader } from '../loading/loader.js';
import type { Declarations, StackDeclarations } from '../model.js';
import { stacksUnder } from '../stack-tree.js';
import { checkItemReferences } from './component-references.js';
import { checkDeployments } from './deployments.js';
import { callerOf, checkGivenInputs, checkRequiredInputs } from './inputs.js';
import { checkForEachIsNoList, checkRemoved } from './instances.js';
import { forEachOf, inDependencyOrder, type Item, itemsOf, type OrderedItems } from './items.js';
import { MarkFlow } from './mark-flow.js';
import { checkMoved } from './moved.js';
import { checkComponentProviders, checkProviderBlock } from './providers.js';
import { checkType, checkVariable } from './types.js';

/** Reports what syntax alone shows to be wrong. Doubtful cases are left to the engine. */
export function validate(configuration: Declarations, { report, incomplete }: Loader): OrderedItems {
  const { root, deployments } = configuration;
  const items = new Map([...stacksUnder(root)].map((stack) => [stack, inDependencyOrder(itemsOf(stack), report)]));
  for (const [stack, ordered] of items) {
    for (const variable of stack.variables.values()) checkVariable(variable, stack, report);
    for (const item of ordered) checkItem(item, stack, report);
    checkMoved(stack, stack === root, report);
  }
  new MarkFlow(items, report).through(root);
  if (!incomplete.has(deployments)) checkDeployments(configuration, report);
  return items;
}

function checkItem(item: Item, stack: StackDeclarations, report: Report): void {
  checkItemReferences(item, stack, report);
  const forEach = forEachOf(item);
  if (forEach) checkForEachIsNoList(forEach, stack, report);
  if (item.kind === 'provider') checkProviderBlock(item.block, stack, report);
  if (item.kind === 'output') checkType(item.block.type, stack, report);
  if (item.kind !== 'call') return;

  const { block, removed } = item;
  const caller = callerOf(block, stack.locals);
  if (caller) checkGivenInputs(caller, report);
  // What a removed block leaves out comes from the last apply.
  if (removed) checkRemoved(removed, stack, report);
  else if (caller) checkRequiredInputs(caller, report);
  if (block.kind === 'component') checkComponentProviders(block, stack, report);
}
