import type { Expression } from '#hcl';
import { placeOf, type Report } from '../diagnostics.js';
import { dottedName } from '../loading/body.js';
import { Constants } from '../loading/constants.js';
import { isLogin } from '../logins.js';
import type { ComponentBlock, RemovedBlock, StackBlock, StackDeclarations } from '../model.js';
import type { Path } from '../path.js';
import { targetsIn } from './items.js';
import { describeCall } from './outputs.js';
import { typeName } from './types.js';

export function checkForEachIsNoList(forEach: Expression, stack: StackDeclarations, report: Report): void {
  const value = new Constants(report, stack.locals).follow(forEach);
  const [root, ...names] = dottedName(value) ?? [];
  const declared = root === 'var' ? typeName(stack.variables.get(names.join('.'))?.type) : undefined;
  if (value.kind === 'tuple' || (value.kind === 'for' && !value.key) || declared === 'list' || declared === 'tuple') {
    const detail = 'for_each takes a map or a set of strings, and this is a list. Wrap it in toset().';
    report.error(forEach, 'Invalid for_each value', detail);
  }
}

export function checkRemoved({ from, call }: RemovedBlock, stack: StackDeclarations, report: Report): void {
  if (call.forEach && !from.flatMap(({ key }) => targetsIn(key)).some(({ kind }) => kind === 'each')) {
    const detail = `With for_each, "from" must name a different instance each time, as in ${call.kind}.${call.name}[each.key].`;
    report.error(call.forEach, 'Invalid for_each in a removed block', detail);
  }

  const declared = singleInstanceAt(from, stack);
  // A login component claims no state, so it may take the name of a component that is being removed.
  if (declared && !isLogin(declared)) {
    const detail = `The ${describeCall(declared)} is still declared in ${placeOf(declared.header)}. Delete that block to remove it, or this one to keep it.`;
    report.error(call.header, `Removed ${call.kind} is still declared`, detail);
  }
}

/** With keys or `for_each` on the way, only a run can tell whether the address is declared. */
export function singleInstanceAt(
  from: Path<Expression>,
  root: StackDeclarations,
): ComponentBlock | StackBlock | undefined {
  let stack: StackDeclarations | undefined = root;
  let block: ComponentBlock | StackBlock | undefined;
  for (const { kind, name, key } of from) {
    block = kind === 'component' ? stack?.components.get(name) : stack?.stacks.get(name);
    if (!block || block.forEach || key) return undefined;
    stack = block.kind === 'stack' ? block.declarations : undefined;
  }
  return block;
}
