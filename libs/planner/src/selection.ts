import { Blocked } from '#compiler';
import { isPartial, type RunSelection } from '#contracts';
import { someOf } from '#printable';
import { type Address, didYouMean, formatAddress, parseAddress } from '#stacks';
import type { StoredInstance } from './model.js';

/** The instances that a partial run works on. An address names an instance, a block or an embedded stack. */
export class Selection {
  private constructor(
    private readonly include: readonly Address[],
    private readonly exclude: readonly Address[],
  ) {}

  /** Undefined for a run of the whole deployment. */
  static of(run: RunSelection): Selection | undefined {
    const parse = (texts: readonly string[]): Address[] => texts.map((text) => parseAddress(text) ?? []);
    return isPartial(run) ? new Selection(parse(run.include), parse(run.exclude)) : undefined;
  }

  has(instance: Address): boolean {
    return this.#admits(instance, covers);
  }

  /** For a block, whose keys need not be known, or for an instance of an embedded stack. */
  mayHave(block: Address): boolean {
    return this.#admits(block, overlaps);
  }

  /** Blocks if a key matches nothing. Names are checked before the run starts. */
  requireMatches(instances: readonly Address[], unexpanded: readonly Address[]): void {
    for (const address of [...this.include, ...this.exclude]) {
      if (address.every(({ key }) => key === undefined)) continue;
      if (instances.some((each) => covers(address, each)) || unexpanded.some((each) => overlaps(address, each)))
        continue;
      const text = formatAddress(address);
      const similar = instances.filter((each) => covers(withoutKeys(address), each));
      const names = [...new Set(similar.map((each) => formatAddress(each.slice(0, address.length))))];
      const hint = didYouMean(text, names, (name) => name) || (names.length > 0 ? ` It has ${someOf(names)}.` : '');
      const detail = `This deployment has no ${text}.${hint}`;
      throw new Blocked({
        kind: 'failed',
        diagnostics: [{ severity: 'error', summary: 'Unknown component instance', detail }],
      });
    }
  }

  #admits(address: Address, matches: (wanted: Address, address: Address) => boolean): boolean {
    if (this.exclude.some((each) => covers(each, address))) return false;
    return this.include.length === 0 || this.include.some((each) => matches(each, address));
  }
}

/** For each instance, those left out that have resources and were applied on top of it, directly or through others. */
export function leftOutDependants(
  stored: ReadonlyMap<string, StoredInstance>,
  isLeftOut: (component: string) => boolean,
): (component: string) => string[] {
  const dependants = new Map<string, string[]>();
  for (const [component, { dependencies }] of stored) {
    for (const each of dependencies) (dependants.get(each) ?? dependants.set(each, []).get(each))?.push(component);
  }
  return (component) => {
    const found = new Set(dependants.get(component));
    for (const each of found) for (const next of dependants.get(each) ?? []) found.add(next);
    return [...found].filter((each) => isLeftOut(each) && stored.get(each)?.resources);
  };
}

export function stranding(component: string, dependants: readonly string[]): Blocked {
  const detail = `${component} cannot be destroyed while this run leaves out what was applied on top of it: ${someOf(dependants)}. Take those into the run, or leave ${component} out too.`;
  return new Blocked({
    kind: 'failed',
    diagnostics: [{ severity: 'error', summary: 'A dependant would be stranded', detail, component }],
  });
}

/** Only its plan shows that a move is sound. */
export function movedUnplanned(component: string): Blocked {
  const detail = `A moved block changes the state of ${component}, which this run leaves out. Take it into the run, or add that block later.`;
  return new Blocked({
    kind: 'failed',
    diagnostics: [{ severity: 'error', summary: 'A move needs a component that is left out', detail, component }],
  });
}

export function withoutKeys(address: Address): Address {
  return address.map(({ kind, name }) => ({ kind, name }));
}

/** A step without a key stands for all of its keys. */
export function covers(outer: Address, inner: Address): boolean {
  return outer.every(({ kind, name, key }, index) => {
    const step = inner[index];
    return step?.kind === kind && step.name === name && (key === undefined || key === step.key);
  });
}

function overlaps(wanted: Address, block: Address): boolean {
  const common = wanted.slice(0, block.length);
  return covers(
    common.map((step, index) => (block[index]?.key === undefined ? { ...step, key: undefined } : step)),
    block,
  );
}
