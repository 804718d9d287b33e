import { Blocked, childScope, type Facts, rootScope, type Scope } from '#compiler';
import type { Diagnostic } from '#contracts';
import { rangeOf } from '#hcl';
import {
  callNamed,
  formatPath,
  isInModule,
  type MovedBlock,
  type Path,
  type StackDeclarations,
  stacksUnder,
} from '#stacks';
import { keysOf } from './instances.js';
import type { JobBoard } from './job-board.js';
import type { RunSetting } from './model.js';
import { MoveRule } from './move-rules.js';

export interface Hop {
  /** None where a move is undone. */
  readonly block?: MovedBlock;
  readonly to: Path;
}

export type BlockHop = Required<Hop>;

export interface Router {
  /** Every move of a resource or an instance, in order. An instance stays behind where its resources join another's. */
  follow(start: Path): Hop[];
  /** Whether the resources of an instance at this address may go another way than the instance. */
  splits(address: Path): boolean;
  /** A block that would move this resource, if it did not leave out one of its keys. */
  blockWithoutKeyOf?(path: Path): MovedBlock | undefined;
}

/** A rule, and how many steps lead to its stack. */
interface PlacedRule {
  readonly rule: MoveRule;
  readonly depth: number;
}

const MAX_NESTING = 64;

export function rangeOfHop(hop: Hop | undefined): Diagnostic['range'] {
  return hop?.block && rangeOf(hop.block.header);
}

export function hasMovedBlocks({ configuration }: RunSetting): boolean {
  return [...stacksUnder(configuration.root)].some(({ moved }) => moved.length > 0);
}

/**
 * Follows an address through the `moved` blocks. Each address goes its own way, by the most specific block that names
 * it, so the blocks need no order, and a deployment that has missed several of them still arrives.
 */
export class MoveRouter implements Router {
  /** By the address of a stack instance. */
  readonly #rules = new Map<string, PlacedRule[]>();

  constructor(
    private readonly run: RunSetting,
    private readonly board: JobBoard,
  ) {}

  /** The one move that applies to this path, if any does. */
  next(path: Path): BlockHop | undefined {
    const matches = this.#rulesAround(path).flatMap(({ rule, depth }) => {
      const to = rule.apply(path.slice(depth));
      const rank = { steps: depth + rule.block.from.path.length, keys: depth + rule.writtenKeys };
      return to ? [{ ...rank, block: rule.block, to: [...path.slice(0, depth), ...to] }] : [];
    });
    const [best, ...others] = matches.sort((a, b) => b.steps - a.steps || b.keys - a.keys);
    if (!best) return undefined;
    const rival = others.find(
      ({ steps, keys, to }) => steps === best.steps && keys === best.keys && formatPath(to) !== formatPath(best.to),
    );
    if (!rival) return best;
    const detail = `Moved blocks take ${formatPath(path)} both to ${formatPath(best.to)} and to ${formatPath(rival.to)}. Keep one.`;
    throw Blocked.at(rival.block.header, 'Ambiguous move', detail);
  }

  follow(start: Path): Hop[] {
    const hops: Hop[] = [];
    const seen = new Set([formatPath(start)]);
    const isInstance = !start.some(isInModule);
    for (let hop = this.next(start); hop; hop = this.next(hop.to)) {
      if (isInstance && hop.to.some(isInModule)) break;
      // A circle through modules can nest deeper at each turn, and so never repeat an address.
      if (seen.has(formatPath(hop.to)) || hop.to.length > start.length + MAX_NESTING) {
        const detail = `The moves of ${formatPath(start)} never end. To undo a move, replace its block with the reverse one.`;
        throw Blocked.at(hop.block.header, 'Cycle of moves', detail);
      }
      seen.add(formatPath(hop.to));
      hops.push(hop);
    }
    return hops;
  }

  splits(address: Path): boolean {
    return this.#rulesAround(address).some(({ rule, depth }) => rule.splits(address.slice(depth)));
  }

  blockWithoutKeyOf(path: Path): MovedBlock | undefined {
    return this.#rulesAround(path).find(({ rule, depth }) => rule.lacksKeyOf(path.slice(depth)))?.rule.block;
  }

  /** Those of the root stack, and of each embedded stack that the path leads through. */
  #rulesAround(path: Path): PlacedRule[] {
    const stacks = path.filter(({ kind }) => kind === 'stack');
    const id = formatPath(stacks);
    const known = this.#rules.get(id);
    if (known) return known;

    const outer = stacks.length > 0 ? this.#rulesAround(stacks.slice(0, -1)) : [];
    const own = (declarationsAt(this.run.configuration.root, stacks)?.moved ?? []).map((block) => {
      const facts = this.#factsFor(block);
      return { rule: new MoveRule(block, facts, () => scopeAt(facts, stacks)), depth: stacks.length };
    });
    this.#rules.set(id, [...outer, ...own]);
    return [...outer, ...own];
  }

  #factsFor({ header }: MovedBlock): Facts {
    const facts: Facts = {
      ...this.run,
      answer: (question) => this.board.answer('moves', facts, question),
      outputsOf: ({ address }) => {
        const detail = `Its keys need an output of ${formatPath(address)}, but moves are worked out before any component is planned. Use variables and constants.`;
        throw Blocked.at(header, 'Move depends on a component', detail);
      },
    };
    return facts;
  }
}

/** Undefined if no block has a stack of that name, or if it is yet to gain or lose its key. */
export function declarationsAt(root: StackDeclarations, stacks: Path): StackDeclarations | undefined {
  let declarations: StackDeclarations | undefined = root;
  for (const step of stacks) {
    const declared = declarations?.stacks.get(step.name);
    if (declared && Boolean(declared.forEach) !== (step.key !== undefined)) return undefined;
    const call: ReturnType<typeof callNamed> = declarations && callNamed(declarations, step);
    declarations = call?.kind === 'stack' ? call.declarations : undefined;
  }
  return declarations;
}

function scopeAt(facts: Facts, stacks: Path): Scope | undefined {
  let scope = rootScope(facts.configuration.root);
  for (const { name, key } of stacks) {
    const block = scope.declarations.stacks.get(name);
    if (!block || !keysOf(facts, scope, block).includes(key?.toString())) return undefined;
    scope = childScope(scope, block, key?.toString());
  }
  return scope;
}
