import { type Attribute, type Block, constantValue, type Expression, type Value } from '#hcl';
import { argument, blocksOfType, lastLabel, unwrapped } from '../loading/body.js';
import type { GivenValue } from '../module-model.js';
import { objectShape } from '../object-shape.js';
import { entriesOf } from './module-files.js';

type Primitive = Extract<Value, { value: unknown }>;

/** What a caller gives for a module's variable. */
export type Given = (name: string) => GivenValue;

interface Names {
  readonly locals: ReadonlyMap<string, Attribute>;
  variable(name: string): Primitive | undefined;
}

/** Locals that refer to each other in a cycle, or double at each step, must not hang the loader. */
const MAX_STEPS = 500;
const MAX_LENGTH = 4096;

/**
 * Follows the `source` and `version` of a module's calls to their constants, since a source is fetched before any engine
 * runs. The engine computes them too, and refuses a module that was installed for another source.
 */
export class SourceValues {
  /** The variables that were needed. */
  readonly read = new Map<string, GivenValue>();
  readonly #names: Names;

  constructor(blocks: readonly Block[], given: Given) {
    const variable = (name: string): Primitive | undefined => {
      const block = blocksOfType(blocks, 'variable').find((each) => lastLabel(each) === name);
      const value = this.read.get(name) ?? given(name);
      this.read.set(name, value);
      if (typeof value !== 'string') return value;
      const fallback = value === 'unset' && block && argument(block, 'default');
      return fallback ? primitive(constantValue(fallback)) : undefined;
    };
    this.#names = { locals: entriesOf(blocksOfType(blocks, 'locals')), variable };
  }

  text(expression: Expression): string | undefined {
    const value = primitive(follow(expression, this.#names));
    return value && String(value.value);
  }

  givenTo(call: Block): Given {
    return (name) => {
      const expression = argument(call, name);
      return expression ? (primitive(follow(expression, this.#names)) ?? 'computed') : 'unset';
    };
  }
}

/** A stack's variables count as computed: they differ between deployments, which share their sources. */
export function givenByComponent(inputs: Expression | undefined, locals: Names['locals']): Given {
  return (name) => {
    const shape = inputs ? objectShape(inputs, locals) : new Map<string, Expression>();
    const expression = shape?.get(name);
    if (!expression) return shape ? 'unset' : 'computed';
    const value = follow(expression, { locals, variable: () => undefined });
    return value?.kind === 'null' ? 'unset' : (primitive(value) ?? 'computed');
  };
}

function follow(expression: Expression, names: Names): Value | undefined {
  let steps = 0;

  function valueOf(wrapped: Expression | undefined): Value | undefined {
    if (!wrapped || ++steps > MAX_STEPS) return undefined;
    const node = unwrapped(wrapped);
    if (node.kind === 'attribute') return member(node.target, node.name);
    if (node.kind === 'index') return member(node.target, textOf(node.key));
    const constant = constantValue(node);
    if (constant || node.kind !== 'template') return constant;
    const texts = node.parts.map((part) =>
      part.kind === 'text' ? part.value : part.kind === 'interpolation' ? textOf(part.expression) : undefined,
    );
    const value = texts.join('').normalize('NFC');
    return texts.includes(undefined) || value.length > MAX_LENGTH ? undefined : { kind: 'string', value };
  }

  function textOf(node: Expression): string | undefined {
    const value = primitive(valueOf(node));
    return value && String(value.value);
  }

  function member(target: Expression, name: string | undefined): Value | undefined {
    if (name === undefined) return undefined;
    const root = target.kind === 'variable' ? target.name : undefined;
    if (root === 'var') return names.variable(name);
    return valueOf(root === 'local' ? names.locals.get(name)?.value : objectShape(target, names.locals)?.get(name));
  }

  return valueOf(expression);
}

function primitive(value: Value | undefined): Primitive | undefined {
  return value && 'value' in value ? value : undefined;
}
