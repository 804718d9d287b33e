import { constantString, quoteString, textOf, type Attribute, type Block, type Expression } from '#hcl';
import { placeOf, type Report } from '../diagnostics.js';

export function describeBlock({ type, labels }: Block): string {
  return [type, ...labels.map(quoteString)].join(' ');
}

export function argument({ body }: Block, name: string): Expression | undefined {
  return body.attributes.find((attribute) => attribute.name === name)?.value;
}

/** A missing argument was reported already. Null stands in, so that references to its block raise no further errors. */
export function requiredArgument(block: Block, name: string): Expression {
  const { source, start, end } = block.header;
  return argument(block, name) ?? { source, start, end, kind: 'null' };
}

export function blocksOfType(blocks: readonly Block[], type: string): Block[] {
  return blocks.filter((block) => block.type === type);
}

export function lastLabel({ labels }: Block): string {
  return labels.at(-1) ?? '';
}

/** Decodes each block, and keeps the first of any that share a name. */
export function declareAll<Declared>(
  blocks: readonly Block[],
  report: Report,
  decode: (block: Block) => Declared,
  nameOf: (block: Block) => string = lastLabel,
): Map<string, Declared> {
  const first = new Map<string, Block>();
  for (const block of blocks) {
    const earlier = first.get(nameOf(block));
    if (earlier) {
      const detail = `${describeBlock(block)} is already declared in ${placeOf(earlier.header)}. Rename or remove one.`;
      report.error(block.header, `Duplicate ${block.type} block`, detail);
    } else first.set(nameOf(block), block);
  }
  return new Map([...first].map(([name, block]) => [name, decode(block)]));
}

/** The arguments of blocks such as `locals`, of which a folder may have several. */
export function namedValues(blocks: readonly Block[], what: string, report: Report): Map<string, Attribute> {
  const values = new Map<string, Attribute>();
  for (const attribute of blocks.flatMap(({ body }) => body.attributes)) {
    const earlier = values.get(attribute.name);
    if (earlier) {
      const detail = `The ${what} "${attribute.name}" is already declared in ${placeOf(earlier)}. Rename or remove one.`;
      report.error(attribute, `Duplicate ${what}`, detail);
    } else values.set(attribute.name, attribute);
  }
  return values;
}

/** Without the parentheses or the lone `"${…}"` around it, which is how JSON syntax writes any expression. */
export function unwrapped(expression: Expression): Expression {
  if (expression.kind === 'parentheses') return unwrapped(expression.inner);
  if (expression.kind !== 'template' || expression.parts.length !== 1) return expression;
  const [part] = expression.parts;
  return part?.kind === 'interpolation' ? unwrapped(part.expression) : expression;
}

/** The parts of a name such as `aws.west`, bare or quoted. */
export function dottedName(expression: Expression): string[] | undefined {
  const names: string[] = [];
  let node = unwrapped(expression);
  for (; node.kind === 'attribute'; node = node.target) names.unshift(node.name);
  if (isWord(node)) return [textOf(node), ...names];
  return names.length === 0 ? constantString(node)?.split('.') : undefined;
}

/** The name of an object's item, unless it is computed. */
export function keyName(key: Expression): string | undefined {
  return isWord(key) ? textOf(key) : constantString(key);
}

/** Where a name is expected, keywords are names too: there is a provider called `null`. */
function isWord({ kind }: Expression): boolean {
  return kind === 'variable' || kind === 'null' || kind === 'bool';
}
