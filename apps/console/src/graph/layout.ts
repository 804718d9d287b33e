import type { GraphNode } from './nodes.js';

export const NODE = { width: 220, height: 58 };
const GAP = { x: 56, y: 14 };
const ROWS_IN_VIEW = 6;

export interface PlacedNode extends GraphNode {
  x: number;
  y: number;
}

export interface Layout {
  width: number;
  height: number;
  /** Column by column, from the top down. */
  nodes: PlacedNode[];
  edges: { from: PlacedNode; to: PlacedNode }[];
}

const collator = new Intl.Collator('en', { numeric: true });

/** Each node goes to the right of all that it depends on. A column is ordered so that few lines cross. */
export function layOut(nodes: readonly GraphNode[]): Layout {
  const placed = new Map<string, PlacedNode>();
  const columns = columnsOf(nodes);
  const rowHeight = NODE.height + GAP.y;
  const rows = Math.max(0, ...columns.map(({ length }) => length));

  for (const [index, column] of columns.entries()) {
    const middle = ((rows - column.length) / 2) * rowHeight;
    const ordered = column
      .map((node) => ({ node, y: mean(node.dependsOn.flatMap((id) => placed.get(id)?.y ?? [])) }))
      .sort((a, b) => a.y - b.y || collator.compare(a.node.id, b.node.id));
    // A tall graph is read from its top, where a centred column would be out of sight.
    const top = rows > ROWS_IN_VIEW ? 0 : middle;
    for (const [row, { node }] of ordered.entries()) {
      placed.set(node.id, { ...node, x: index * (NODE.width + GAP.x), y: top + row * rowHeight });
    }
  }
  return {
    width: columns.length * (NODE.width + GAP.x) - GAP.x,
    height: rows * rowHeight - GAP.y,
    nodes: [...placed.values()],
    edges: [...placed.values()].flatMap((to) => nearestDependencies(to, placed).map((from) => ({ from, to }))),
  };
}

function columnsOf(nodes: readonly GraphNode[]): GraphNode[][] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const depths = new Map<string, number>();
  function depthOf(id: string): number {
    if (!depths.has(id)) {
      // Instances form no cycle, but the blocks that stand for them might. The placeholder ends the recursion.
      depths.set(id, -1);
      depths.set(id, Math.max(-1, ...(byId.get(id)?.dependsOn.map(depthOf) ?? [])) + 1);
    }
    return depths.get(id) ?? 0;
  }
  const columns: GraphNode[][] = [];
  // A deferred block has no instances yet, and so no known dependencies. It comes after all that is planned now.
  const later = nodes.filter((node) => node.dependsOn.length === 0 && !isInThisRound(node));
  const firstDeferred = later.length > 0 ? columnsOf(nodes.filter(isInThisRound)).length : 0;
  for (const { id } of later) depths.set(id, firstDeferred);
  for (const node of nodes) (columns[depthOf(node.id)] ??= []).push(node);
  return columns.filter(Boolean);
}

function isInThisRound({ members }: GraphNode): boolean {
  return members[0]?.status !== 'deferred';
}

/** Leaves out those that another dependency leads to, whose lines would only run behind other nodes. */
function nearestDependencies(node: PlacedNode, placed: ReadonlyMap<string, PlacedNode>): PlacedNode[] {
  const dependencies = node.dependsOn.flatMap((id) => placed.get(id) ?? []);
  const implied = new Set(dependencies.flatMap(({ dependsOn }) => dependsOn));
  for (const id of implied) for (const further of placed.get(id)?.dependsOn ?? []) implied.add(further);
  return dependencies.filter(({ id }) => !implied.has(id));
}

function mean(numbers: number[]): number {
  return numbers.reduce((sum, each) => sum + each, 0) / (numbers.length || 1);
}

/** The node that an arrow key leads to. */
export function neighbour({ nodes }: Layout, from: PlacedNode, key: string): PlacedNode | undefined {
  const across = NODE.width + GAP.x;
  const tests: Record<string, (node: PlacedNode) => boolean> = {
    ArrowLeft: ({ x }) => x === from.x - across,
    ArrowRight: ({ x }) => x === from.x + across,
    ArrowUp: ({ x, y }) => x === from.x && y < from.y,
    ArrowDown: ({ x, y }) => x === from.x && y > from.y,
  };
  return nodes.filter((node) => tests[key]?.(node)).sort((a, b) => Math.abs(a.y - from.y) - Math.abs(b.y - from.y))[0];
}
