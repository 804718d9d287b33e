import {
  attributed,
  Blocked,
  expressionId,
  type Facts,
  isTrue,
  mapAll,
  type Scope,
  type Site,
  siteOf,
} from '#compiler';
import { type Expression, textOf, valueAt } from '#hcl';
import { constantKey, formatPath, isInModule, type MovedBlock, type Path, type PathKey, type PathStep } from '#stacks';
import { keysOf } from './instances.js';

type Written = Path<Expression>;

/** A `moved` block in one instance of its stack. Paths start at that stack. */
export class MoveRule {
  /** For each step of `from` that stands for every key, the step of `to` that gets the key. */
  readonly #carried: ReadonlyMap<number, number>;
  /** What each instance of the block leads to, by the keys of its `from`. */
  #targets: Map<string, Path> | undefined;

  constructor(
    readonly block: MovedBlock,
    private readonly facts: Facts,
    /** Undefined for a stack that is being removed, where no expression can be evaluated. */
    private readonly scope: () => Scope | undefined,
  ) {
    this.#carried = carriedKeys(block.from.path, block.to.path);
  }

  /** Of the blocks that match a path, the one that says the most about it wins. */
  get writtenKeys(): number {
    return this.block.from.path.length - this.#carried.size;
  }

  /** Where the block takes what is at this path, if it names that or something around it. */
  apply(path: Path): Path | undefined {
    const from = this.block.from.path;
    if (!this.#namesBlocksOf(path) || !from.every((_, index) => this.#mayHaveKey(index, path))) return undefined;
    const target = this.#expand().get(keyId(from.map(({ key }, index) => key && path[index]?.key)));
    if (!target) return undefined;

    const keys = new Map([...this.#carried].map(([source, index]) => [index, path[source]?.key]));
    const moved = [
      ...target.map((step, index) => ({ ...step, key: step.key ?? keys.get(index) })),
      ...path.slice(from.length),
    ];
    return formatPath(moved) === formatPath(path) ? undefined : moved;
  }

  /** Whether the block may take resources out of this component instance, or all of them into another's module. */
  splits(address: Path): boolean {
    const { from, to } = this.block;
    return [...from.path, ...to.path].some(isInModule) && sameNames(from.path.slice(0, address.length), address);
  }

  /** Whether only a key that `from` leaves out, and that has no place in `to`, keeps it from matching. */
  lacksKeyOf(path: Path): boolean {
    const { from, to } = this.block;
    if (!from.path.some(isInModule) || !this.#namesBlocksOf(path) || sameNames(from.path, to.path)) return false;
    const misfits = from.path.filter((_, index) => !this.#mayHaveKey(index, path));
    return misfits.length > 0 && misfits.every(({ key }) => !key);
  }

  #namesBlocksOf(path: Path): boolean {
    const from = this.block.from.path;
    return sameNames(from, path.slice(0, from.length));
  }

  /** Asked before any key is evaluated, which spares most runs a job. */
  #mayHaveKey(index: number, path: Path): boolean {
    const [step, actual] = [this.block.from.path[index], path[index]?.key];
    if (!step?.key) return actual === undefined || this.#carried.has(index);
    const constant = constantKey(step.key);
    return actual !== undefined && (constant === undefined || keyFor(step, constant) === actual);
  }

  #expand(): Map<string, Path> {
    if (this.#targets) return this.#targets;
    const targets = new Map<string, Path>();
    const { from, to, header } = this.block;
    for (const [source, target] of this.#instances((site) => [
      this.#resolve(from.path, site),
      this.#resolve(to.path, site),
    ])) {
      const id = keyId(source.map(({ key }) => key));
      const earlier = targets.get(id);
      if (earlier && formatPath(earlier) !== formatPath(target)) {
        const detail = `This block takes ${formatPath(source)} both to ${formatPath(earlier)} and to ${formatPath(target)}.`;
        throw Blocked.at(header, 'Ambiguous move', detail);
      }
      targets.set(id, target);
    }
    return (this.#targets = targets);
  }

  #instances(resolve: (site?: Site) => [Path, Path]): [Path, Path][] {
    const { forEach, from, to } = this.block;
    const isConstant = [...from.path, ...to.path].every(({ key }) => !key || constantKey(key) !== undefined);
    if (isConstant && !forEach) return [resolve()];
    const scope = this.scope();
    return scope ? mapAll(keysOf(this.facts, scope, this.block), (key) => resolve(siteOf(scope, this.block, key))) : [];
  }

  #resolve(path: Written, site: Site | undefined): Path {
    return mapAll(path, (step) => {
      const key = step.key && (constantKey(step.key) ?? (site && evaluateKey(this.facts, step.key, site)));
      return { ...step, key: key === undefined ? key : keyFor(step, key) };
    });
  }
}

/**
 * A step without a key stands for every instance if the matching step of the other end has none either. The steps up to
 * the component match each other, and so do those after it: the last with the last, and the others in order.
 */
function carriedKeys(from: Written, to: Written): Map<number, number> {
  const carried = new Map<number, number>();
  for (const inModule of [false, true]) {
    const [sources = [], targets = []] = [from, to].map((path) =>
      [...path.entries()].filter(([, step]) => isInModule(step) === inModule),
    );
    for (const [place, [index, step]] of sources.entries()) {
      const match = place === sources.length - 1 ? targets.at(-1) : targets.slice(0, -1)[place];
      if (match && !step.key && !match[1].key) carried.set(index, match[0]);
    }
  }
  return carried;
}

function sameNames(a: Path<unknown>, b: Path<unknown>): boolean {
  return a.length === b.length && a.every(({ kind, name }, index) => b[index]?.kind === kind && b[index].name === name);
}

/** Only a module has `count`. */
function keyFor(step: PathStep<unknown>, key: PathKey): PathKey {
  return isInModule(step) ? key : String(key);
}

function keyId(keys: readonly (PathKey | undefined)[]): string {
  return JSON.stringify(keys);
}

function evaluateKey(facts: Facts, key: Expression, site: Site): PathKey {
  if (textOf(key) === 'each.key' && site.each) return site.each.key;
  const answer = facts.answer({
    key: `moved key ${expressionId(key, site)}`,
    write: (translator) => {
      const value = translator.forStorage(key, 'A key of a moved block').value(key, site);
      return attributed(key, `{ key = ${value}, sensitive = issensitive(${value}) }`);
    },
  });
  const value = isTrue(answer, 'sensitive') ? undefined : valueAt(answer, ['key']);
  if (value?.kind === 'string') return value.value;
  if (value?.kind === 'number') return Number(value.value);
  const detail = 'A key must be a string or a number that is known before the plan, and is not sensitive.';
  throw Blocked.at(key, 'Invalid key in a moved block', detail);
}
