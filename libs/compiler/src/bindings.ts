import { quoteString } from '#hcl';
import { code, type Code } from './code.js';

type Tree = Map<string, Tree | string>;

/**
 * The parts of `var`, `local`, `component` and so on that one expression reads. Loop variables of those names are put
 * around the expression, so the user's text needs no rewriting and the engine's messages use the user's names.
 */
export class Bindings {
  readonly #roots: Tree = new Map();

  /** Makes sure that the object at this path exists, even if nothing is put in it. */
  open(path: readonly string[]): Tree {
    return path.reduce((tree, name) => {
      const existing = tree.get(name);
      const child: Tree = existing instanceof Map ? existing : new Map();
      tree.set(name, child);
      return child;
    }, this.#roots);
  }

  set(path: readonly string[], name: string, value: string): void {
    this.open(path).set(name, value);
  }

  around(expression: Code): Code {
    if (this.#roots.size === 0) return expression;
    const roots = [...this.#roots];
    // The values are all computed outside the loops, where `var` and `local` are still the root module's own.
    const values = roots.map(([, value]) => writeTree(value)).join(', ');
    const inner = roots.reduce(
      (body, [root], index) => code`[for ${root} in [stackd_scope[${String(index)}]] : ${body}][0]`,
      expression,
    );
    return code`[for stackd_scope in [[${values}]] : ${inner}][0]`;
  }
}

function writeTree(tree: Tree | string): string {
  if (typeof tree === 'string') return tree;
  return `{ ${[...tree].map(([name, value]) => `${quoteString(name)} = ${writeTree(value)}`).join(', ')} }`;
}
