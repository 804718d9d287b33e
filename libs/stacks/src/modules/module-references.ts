import { type Block, type ExpressionOf, expressionsIn, referencesInBody, type Span, textOf, walk } from '#hcl';

/** The places where blocks read one attribute of the engine's, such as `path.root`. */
export function referencesTo(blocks: readonly Block[], root: string, attribute: string): Span[] {
  return blocks
    .flatMap(({ body }) => referencesInBody(body))
    .flatMap(({ root: { name }, steps: [step] }) => (name === root && step?.name === attribute ? [step.node] : []));
}

/** The calls of the functions whose names have this part. */
export function callsWith(blocks: readonly Block[], part: string): ExpressionOf<'call'>[] {
  return blocks
    .filter((block) => textOf(block).includes(part))
    .flatMap(({ body }) => expressionsIn(body).flatMap((expression) => [...walk(expression)]))
    .flatMap((node) => (node.kind === 'call' && node.name.includes(part) ? [node] : []));
}
