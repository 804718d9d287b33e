import { constantValue, type Attribute, type Block, type Expression } from '#hcl';
import type { Report } from '../diagnostics.js';
import { argument, dottedName, unwrapped } from './body.js';

/** Reads the arguments that must be known before any engine runs. Each converts as HCL does: `"true"` is a bool. */
export class Constants {
  constructor(
    private readonly report: Report,
    /** Locals that may stand in for a literal. */
    private readonly locals: ReadonlyMap<string, Attribute> = new Map(),
  ) {}

  string(block: Block, name: string): string | undefined {
    return this.#read(block, name, 'a literal string', (text) => text);
  }

  flag(block: Block, name: string): boolean | undefined {
    return this.#read(block, name, 'true or false', (text) =>
      text === 'true' || text === 'false' ? text === 'true' : undefined,
    );
  }

  count(block: Block, name: string): number | undefined {
    return this.#read(block, name, 'a whole number, 0 or more', (text) =>
      /^\d+$/.test(text) ? Number(text) : undefined,
    );
  }

  choice<const Choice extends string>(block: Block, name: string, choices: readonly Choice[]): Choice | undefined {
    const expected = choices.map((choice) => `"${choice}"`).join(' or ');
    return this.#read(block, name, expected, (text) => choices.find((choice) => choice === text));
  }

  /** What an expression stands for, if it only names a local. */
  follow(expression: Expression): Expression {
    const seen = new Set<Expression>();
    let node = unwrapped(expression);
    while (!seen.has(node)) {
      seen.add(node);
      const [root, name = '', ...rest] = (node.kind === 'attribute' && dottedName(node)) || [];
      const local = root === 'local' && rest.length === 0 ? this.locals.get(name) : undefined;
      if (local) node = unwrapped(local.value);
    }
    return node;
  }

  #read<Result>(
    block: Block,
    name: string,
    expected: string,
    convert: (text: string) => Result | undefined,
  ): Result | undefined {
    const expression = argument(block, name);
    if (!expression) return undefined;
    const text = primitiveText(this.follow(expression));
    const result = text === undefined ? undefined : convert(text);
    if (result === undefined)
      this.report.error(expression, `Invalid ${name} argument`, `"${name}" must be ${expected}.`);
    return result;
  }
}

export function primitiveText(expression: Expression): string | undefined {
  const value = constantValue(expression);
  return value && 'value' in value ? String(value.value) : undefined;
}
