import type { Expression } from '#hcl';

/** A step of an address as it is written, with a key that may still have to be evaluated. */
export interface WrittenStep {
  readonly kind: 'stack' | 'component';
  readonly name: string;
  readonly key?: Expression;
}

/** Undefined if the expression does not have the shape of `stack.region[KEY].component.app`. */
export function stepsOf(expression: Expression): WrittenStep[] | undefined {
  const steps: WrittenStep[] = [];
  for (let node: Expression | undefined = expression; node;) {
    const named: Expression = node.kind === 'index' ? node.target : node;
    if (named.kind !== 'attribute') return undefined;

    const target: Expression = named.target;
    const { name } = named;
    if (target.kind !== 'variable' && target.kind !== 'attribute') return undefined;
    const kind = target.name;
    if (kind !== 'stack' && (kind !== 'component' || steps.length > 0)) return undefined;

    steps.push(node.kind === 'index' ? { kind, name, key: node.key } : { kind, name });
    node = target.kind === 'attribute' ? target.target : undefined;
  }
  return steps.reverse();
}
