import { constantString, type Expression, parseExpression, quoteString } from '#hcl';
import type { Address } from './address.js';

export type PathKey = string | number;

export interface PathStep<Key = PathKey> {
  readonly kind: 'stack' | 'component' | 'module' | 'resource';
  /** `TYPE.NAME` for a resource. */
  readonly name: string;
  readonly key?: Key;
}

/** An address that may go on into a component's module, such as `component.app["eu"].module.db.aws_db_instance.main`. */
export type Path<Key = PathKey> = readonly PathStep<Key>[];

interface Word {
  readonly name: string;
  readonly key?: Expression;
}

/** The kinds of step that may follow each kind. */
const NEXT: Record<PathStep['kind'], readonly PathStep['kind'][]> = {
  stack: ['stack', 'component'],
  component: ['module', 'resource'],
  module: ['module', 'resource'],
  resource: [],
};
const RESERVED = new Set(['data', 'ephemeral', 'output', 'var', 'local']);

/** With its keys as they are written. Undefined if the expression has another shape. */
export function writtenPath(expression: Expression): Path<Expression> | undefined {
  const words = wordsOf(expression);
  const steps: PathStep<Expression>[] = [];
  for (let index = 0; index < words.length; index += 2) {
    const [first, second] = [words[index], words[index + 1]];
    if (!first || !second || first.key || RESERVED.has(first.name)) return undefined;
    const kind = (['stack', 'component', 'module'] as const).find((each) => each === first.name) ?? 'resource';
    if (!NEXT[steps.at(-1)?.kind ?? 'stack'].includes(kind)) return undefined;
    steps.push({ kind, name: kind === 'resource' ? `${first.name}.${second.name}` : second.name, key: second.key });
  }
  return steps.length > 0 ? steps : undefined;
}

/** Undefined if the text is no path with constant keys. */
export function parsePath(text: string): Path | undefined {
  const { expression } = parseExpression(text, 'address');
  const steps = expression && writtenPath(expression);
  if (!steps || steps.some(({ key }) => key && constantKey(key) === undefined)) return undefined;
  return steps.map(({ kind, name, key }) => ({ kind, name, key: key && constantKey(key) }));
}

export function constantKey(key: Expression): PathKey | undefined {
  return key.kind === 'number' ? Number(key.value) : constantString(key);
}

export function formatPath(path: Path): string {
  return path
    .map(({ kind, name, key }) => {
      const index = key === undefined ? '' : `[${typeof key === 'string' ? quoteString(key) : key}]`;
      return `${kind === 'resource' ? '' : `${kind}.`}${name}${index}`;
    })
    .join('.');
}

export function isInModule({ kind }: PathStep<unknown>): boolean {
  return kind === 'module' || kind === 'resource';
}

/** The component instance, and the way on from its module. */
export function splitPath(path: Path): { address: Address; inModule: Path } {
  const address = path.flatMap(({ kind, name, key }) =>
    kind === 'stack' || kind === 'component' ? [{ kind, name, key: key?.toString() }] : [],
  );
  return { address, inModule: path.slice(address.length) };
}

/** None if the expression is not made of names and indexes alone. */
function wordsOf(expression: Expression): Word[] {
  const words: Word[] = [];
  for (let node = expression; ;) {
    const [named, key] = node.kind === 'index' ? [node.target, node.key] : [node];
    if (named.kind !== 'attribute' && named.kind !== 'variable') return [];
    words.unshift({ name: named.name, key });
    if (named.kind === 'variable') return words;
    node = named.target;
  }
}
