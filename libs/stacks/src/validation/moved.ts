import { type Block, type Expression, textOf } from '#hcl';
import { didYouMean, placeOf, type Report } from '../diagnostics.js';
import { argument } from '../loading/body.js';
import { isLogin } from '../logins.js';
import type { Declaration, MovedBlock, MoveEnd, StackDeclarations } from '../model.js';
import type { Module } from '../module-model.js';
import { blockIn } from '../modules/module-blocks.js';
import { constantKey, formatPath, isInModule, type Path } from '../path.js';
import { callNamed } from '../stack-tree.js';
import { checkExpressions } from './component-references.js';
import { stronglyConnected } from './graph.js';
import { checkForEachIsNoList, singleInstanceAt } from './instances.js';

/** What syntax shows of a stack's `moved` blocks. A run checks the rest against its keys, states and plans. */
export function checkMoved(stack: StackDeclarations, isRoot: boolean, report: Report): void {
  for (const block of stack.moved) {
    const { forEach, from, to } = block;
    const keys = [...from.path, ...to.path].flatMap(({ key }) => key ?? []);
    checkExpressions(keys, forEach, stack, report);
    if (forEach) checkForEachIsNoList(forEach, stack, report);
    checkSourceIsGone(block, stack, report);
    // The stack around an embedded one may take its components further.
    if (isRoot) checkTargetExists(block, stack, report);
  }
  checkChains(
    stack.moved.filter(({ forEach }) => !forEach),
    report,
  );
}

function checkSourceIsGone({ from }: MovedBlock, stack: StackDeclarations, report: Report): void {
  const declared = declarationAt(from.path, stack);
  if (!declared) return;
  const detail = `${textOfEnd(from)} is still declared in ${placeOf(declared.header)}, so it would be created a second time. Delete that block, or this one.`;
  report.error(from.span, 'Source of a move is still declared', detail);
}

/** With keys, `for_each` or `count` on the way, only a run can tell. */
function declarationAt(path: Path<Expression>, stack: StackDeclarations): Pick<Declaration, 'header'> | undefined {
  const inModule = path.filter(isInModule);
  const call = singleInstanceAt(path.slice(0, path.length - inModule.length), stack);
  if (!call || isLogin(call)) return undefined;

  let module: Module | undefined = call.kind === 'component' ? call.module : undefined;
  let block: Block | undefined;
  for (const step of inModule) {
    block = module && blockIn(module, step);
    if (!block || step.key || argument(block, 'count') || argument(block, 'for_each')) return undefined;
    module = module?.calls.find(({ name }) => name === step.name)?.module;
  }
  return block ?? call;
}

function checkTargetExists({ to }: MovedBlock, stack: StackDeclarations, report: Report): void {
  const [first] = to.path;
  if (!first || callNamed(stack, first)) return;
  const isFirst = ([step]: Path<unknown>): boolean => step?.kind === first.kind && step.name === first.name;
  if (stack.moved.some(({ from }) => isFirst(from.path))) return;
  const names = (first.kind === 'stack' ? stack.stacks : stack.components).keys();
  const wayOut = didYouMean(first.name, names) || ' Correct the name, or delete this block if it is no longer needed.';
  report.warn(to.span, 'Target of a move is not declared', `There is no ${first.kind} "${first.name}".${wayOut}`);
}

function checkChains(blocks: readonly MovedBlock[], report: Report): void {
  const bySource = new Map<string, MovedBlock>();
  for (const block of blocks) {
    const [from, to] = [textOfEnd(block.from), textOfEnd(block.to)];
    const earlier = bySource.get(from);
    if (to === from || to.startsWith(`${from}.`)) {
      report.error(block.to.span, 'Move into itself', `"to" must be an address outside ${from}.`);
    } else if (!earlier) {
      bySource.set(from, block);
    } else if (textOfEnd(earlier.to) !== to) {
      const detail = `The moved block in ${placeOf(earlier.header)} takes ${from} to ${textOfEnd(earlier.to)}. To take it further, start this one from there.`;
      report.error(block.header, 'Ambiguous move', detail);
    }
  }

  const next = ({ to }: MovedBlock): MovedBlock[] => [bySource.get(textOfEnd(to)) ?? []].flat();
  for (const group of stronglyConnected(bySource.values(), next)) {
    const [first] = group;
    if (!first || group.length === 1) continue;
    const circle = [...group, first].map(({ from }) => textOfEnd(from)).join(' to ');
    const detail = `These moves lead from ${circle}. To undo a move, replace its block with the reverse one.`;
    report.error(first.header, 'Cycle of moves', detail);
  }
}

/** Equal for ends that are written alike. */
function textOfEnd({ path }: MoveEnd): string {
  return path
    .map(({ key, ...step }) => {
      const constant = key && constantKey(key);
      return formatPath([{ ...step, key: constant }]) + (key && constant === undefined ? `[${textOf(key)}]` : '');
    })
    .join('.');
}
