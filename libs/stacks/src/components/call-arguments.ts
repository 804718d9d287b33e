import type { Block, Expression } from '#hcl';
import { stepsOf, type WrittenStep } from '../address-steps.js';
import type { Report } from '../diagnostics.js';
import { argument, lastLabel, unwrapped } from '../loading/body.js';
import type { Dependency, StackBlock } from '../model.js';

/** What `component`, `stack` and `removed` blocks have in common. */
export function decodeCallArguments(block: Block, report: Report): Omit<StackBlock, 'kind' | 'declarations'> {
  return {
    name: lastLabel(block),
    header: block.header,
    forEach: argument(block, 'for_each'),
    inputs: argument(block, 'inputs'),
    dependsOn: decodeDependsOn(block, report),
  };
}

export function decodeFrom(block: Block, report: Report): WrittenStep[] | undefined {
  const from = argument(block, 'from');
  const steps = from && stepsOf(unwrapped(from));
  if (from && !steps) {
    const detail =
      '"from" must be the address of a component or an embedded stack, such as component.app, component.app[each.key] or stack.region["eu"].component.app.';
    report.error(from, 'Invalid from argument', detail);
  }
  return steps;
}

function decodeDependsOn(block: Block, report: Report): Dependency[] {
  const list = argument(block, 'depends_on');
  if (!list) return [];
  const refuse = (span: Expression): [] => {
    const detail =
      '"depends_on" is a list of components and embedded stacks, such as [component.network, stack.dns]. It takes no outputs or other values.';
    report.error(span, 'Invalid depends_on argument', detail);
    return [];
  };
  if (list.kind !== 'tuple') return refuse(list);

  return list.items.flatMap((span) => {
    const [step, ...deeper] = stepsOf(unwrapped(span)) ?? [];
    return step && deeper.length === 0 ? [{ kind: step.kind, name: step.name, span }] : refuse(span);
  });
}
