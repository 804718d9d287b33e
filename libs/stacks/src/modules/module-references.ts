import { type Block, referencesInBody, type Span } from '#hcl';

/** The places where blocks read one attribute of the engine's, such as `path.root`. */
export function referencesTo(blocks: readonly Block[], root: string, attribute: string): Span[] {
  return blocks
    .flatMap(({ body }) => referencesInBody(body))
    .flatMap(({ root: { name }, steps: [step] }) => (name === root && step?.name === attribute ? [step.node] : []));
}
