import { type Expression, type ExpressionOf, type Loop, referencesIn, type TemplatePart, walk } from '#hcl';
import type { Edit } from './code.js';

interface LoopWithBody {
  readonly loop: Loop;
  readonly body: readonly Expression[];
}

export interface LoopKeys {
  /** The names of the keys of the loops around one of the parts. Together they tell its evaluations apart. */
  around(part: Expression): string[];
  readonly edits: readonly Edit[];
}

/** Gives the key of each loop around these parts of an expression a name, and one that no inner loop can hide. */
export function nameLoopKeys(expression: Expression, parts: readonly Expression[]): LoopKeys {
  const loops = (parts.length > 0 ? [...walk(expression)] : [])
    .flatMap(loopsOf)
    .map((each, index) => ({
      ...each,
      name: `stackd_key_${index}`,
      inside: new Set(each.body.flatMap((node) => [...walk(node)])),
    }))
    .filter(({ inside }) => parts.some((part) => inside.has(part)));
  return {
    around: (part) => loops.filter(({ inside }) => inside.has(part)).map(({ name }) => name),
    edits: loops.flatMap(({ loop, body, name }) => [
      { span: loop.names, text: `${name}, ${loop.valueName}` },
      ...body
        .flatMap(referencesIn)
        .flatMap(({ root }) => (root.name === loop.keyName ? [{ span: root, text: name }] : [])),
    ]),
  };
}

function loopsOf(node: Expression): LoopWithBody[] {
  if (node.kind === 'template') return directivesIn(node, node.parts);
  if (node.kind !== 'for') return [];
  return [{ loop: node, body: [node.key, node.value, node.condition].filter((part) => part !== undefined) }];
}

function directivesIn(template: ExpressionOf<'template'>, parts: readonly TemplatePart[]): LoopWithBody[] {
  return parts.flatMap((part) => {
    if (part.kind === 'if') return directivesIn(template, [...part.whenTrue, ...part.whenFalse]);
    if (part.kind !== 'for') return [];
    return [{ loop: part, body: [{ ...template, parts: part.body }] }, ...directivesIn(template, part.body)];
  });
}
