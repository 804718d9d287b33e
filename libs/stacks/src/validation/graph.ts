interface Visit<Node> {
  readonly node: Node;
  readonly index: number;
  readonly edges: Iterator<Node>;
  /** The lowest index on the stack that this node reaches. */
  low: number;
  open: boolean;
}

/**
 * Groups the nodes that depend on each other, each group after all that it depends on.
 * This is Tarjan's algorithm with a stack of its own, since a long chain would overflow the call stack.
 */
export function stronglyConnected<Node>(nodes: Iterable<Node>, edgesOf: (node: Node) => Iterable<Node>): Node[][] {
  const visits = new Map<Node, Visit<Node>>();
  const ungrouped: Visit<Node>[] = [];
  const path: Visit<Node>[] = [];
  const groups: Node[][] = [];

  function enter(node: Node): void {
    const visit = { node, index: visits.size, low: visits.size, open: true, edges: edgesOf(node)[Symbol.iterator]() };
    visits.set(node, visit);
    ungrouped.push(visit);
    path.push(visit);
  }

  function leave(visit: Visit<Node>): void {
    path.pop();
    const parent = path.at(-1);
    if (parent) parent.low = Math.min(parent.low, visit.low);
    if (visit.low < visit.index) return;
    const group = ungrouped.splice(ungrouped.lastIndexOf(visit));
    for (const member of group) member.open = false;
    groups.push(group.map(({ node }) => node));
  }

  for (const start of nodes) {
    if (!visits.has(start)) enter(start);
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const edge = visit.edges.next();
      const reached = edge.done ? undefined : visits.get(edge.value);
      if (edge.done) leave(visit);
      else if (!reached) enter(edge.value);
      else if (reached.open) visit.low = Math.min(visit.low, reached.index);
    }
  }
  return groups;
}
