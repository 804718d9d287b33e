export type Edges = (node: string) => Iterable<string>;

/** The nodes and all that they lead to, each after what it leads to. A loop, because chains can be thousands long. */
export function dependenciesFirst(nodes: Iterable<string>, dependenciesOf: Edges): string[] {
  const seen = new Set<string>();
  const ordered: string[] = [];
  const path: { node?: string; next: Iterator<string> }[] = [{ next: nodes[Symbol.iterator]() }];
  for (let top = path.at(-1); top; top = path.at(-1)) {
    const step = top.next.next();
    if (step.done) {
      path.pop();
      if (top.node !== undefined) ordered.push(top.node);
    } else if (!seen.has(step.value)) {
      seen.add(step.value);
      path.push({ node: step.value, next: dependenciesOf(step.value)[Symbol.iterator]() });
    }
  }
  return ordered;
}

/** For each node of a `dependenciesFirst` order, the length of the longest chain that waits for it. */
export function chainLengths(ordered: readonly string[], dependenciesOf: Edges): (node: string) => number {
  const lengths = new Map<string, number>();
  const lengthOf = (node: string): number => lengths.get(node) ?? 0;
  for (const node of ordered.toReversed()) {
    for (const dependency of dependenciesOf(node))
      lengths.set(dependency, Math.max(lengthOf(dependency), lengthOf(node) + 1));
  }
  return lengthOf;
}
