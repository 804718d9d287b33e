import { referencesIn, walk, type Expression } from '#hcl';

/** What an expression passes to `sensitive()`. */
export function sensitiveArguments(expression: Expression): Expression[] {
  return [...walk(expression)].flatMap((node) =>
    node.kind === 'call' && node.name === 'sensitive' ? node.arguments : [],
  );
}

/** Whether a part of an expression means the same outside it, as it does unless it reads a loop's variable. */
export function standsAlone(part: Expression, whole: Expression): boolean {
  const free = new Set(referencesIn(whole).map(({ root }) => root));
  return referencesIn(part).every(({ root }) => free.has(root));
}
