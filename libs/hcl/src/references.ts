import { constantString } from './constant.js';
import type { Block, Body, Expression, Reference, ReferenceStep } from './syntax.js';
import { scopedChildrenOf, type Scope, type Scoped } from './walk.js';

/** In source order, including those inside index keys. */
export function referencesIn(expression: Expression): Reference[] {
  return freeReferences({ expression, scope: undefined });
}

/** In source order, through nested blocks. The iterator of a `dynamic` block is no reference. */
export function referencesInBody(body: Body): Reference[] {
  return expressionsInBody(body, undefined)
    .sort((a, b) => a.expression.start - b.expression.start)
    .flatMap(freeReferences);
}

function expressionsInBody(body: Body, scope: Scope | undefined): Scoped[] {
  return [
    ...body.attributes.map(({ value }) => ({ expression: value, scope })),
    ...body.blocks.flatMap((block) =>
      block.type === 'dynamic' ? expressionsInDynamic(block, scope) : expressionsInBody(block.body, scope),
    ),
  ];
}

function expressionsInDynamic({ labels, body }: Block, outer: Scope | undefined): Scoped[] {
  const iterator = body.attributes.find(({ name }) => name === 'iterator')?.value;
  const name = iterator?.kind === 'variable' ? iterator.name : labels[0];
  const inner = name === undefined ? outer : { name, outer };
  return [
    ...body.attributes
      .filter(({ value }) => value !== iterator || value.kind !== 'variable')
      .map((attribute) => ({ expression: attribute.value, scope: attribute.name === 'for_each' ? outer : inner })),
    ...body.blocks.flatMap((block) => expressionsInBody(block.body, inner)),
  ];
}

function freeReferences(top: Scoped): Reference[] {
  const references: Reference[] = [];
  const pending = [top];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { scope } = next;
    const { root, steps } = splitTraversal(next.expression);
    if (root.kind === 'variable' && !binds(scope, root.name)) references.push({ root, steps });
    for (const { node } of steps.toReversed()) if (node.kind === 'index') pending.push({ expression: node.key, scope });
    for (const child of scopedChildrenOf({ expression: root, scope }).reverse()) pending.push(child);
  }
  return references;
}

function splitTraversal(expression: Expression): { root: Expression; steps: ReferenceStep[] } {
  const steps: ReferenceStep[] = [];
  let node = expression;
  for (; node.kind === 'attribute' || node.kind === 'index' || node.kind === 'splat'; node = node.target) {
    if (node.kind === 'splat') steps.push({ node });
    else steps.push({ node, name: node.kind === 'attribute' ? node.name : constantString(node.key) });
  }
  return { root: node, steps: steps.reverse() };
}

function binds(innermost: Scope | undefined, name: string): boolean {
  for (let scope = innermost; scope; scope = scope.outer) if (scope.name === name) return true;
  return false;
}
