import { indent } from '#report';
import type { GraphNode } from './component-graph.js';

// Arrows lead from a block to those that wait for it. Names are identifiers, so no label needs escaping.

export function mermaid(graph: readonly GraphNode[]): string[] {
  const all = flattened(graph);
  // An address could hold one of Mermaid's keywords, such as "end".
  const ids = new Map(all.map(({ address }, index) => [address, `n${index}`]));
  const declare = (node: GraphNode): string[] => {
    const box = `${ids.get(node.address)}["${labelOf(node)}"]`;
    return node.members ? [`subgraph ${box}`, ...indent(node.members.flatMap(declare), 2), 'end'] : [box];
  };
  const arrows = all.flatMap(({ address, dependsOn }) =>
    dependsOn.map((from) => `${ids.get(from)} --> ${ids.get(address)}`),
  );
  return ['flowchart LR', ...indent([...graph.flatMap(declare), ...arrows], 2)];
}

export function dot(graph: readonly GraphNode[]): string[] {
  const all = flattened(graph);
  const clusters = new Set(all.filter(({ members }) => members).map(({ address }) => address));
  const declare = (node: GraphNode): string[] => {
    const { address, members } = node;
    if (!members) return [`"${address}" [label="${labelOf(node)}"]`];
    // An arrow can end only at a node, so each cluster has one that cannot be seen.
    const body = [`label="${labelOf(node)}"`, `"${address}" [shape=point, style=invis]`, ...members.flatMap(declare)];
    return [`subgraph "cluster_${address}" {`, ...indent(body, 2), '}'];
  };
  const end = (side: string, address: string): string =>
    clusters.has(address) ? ` [${side}="cluster_${address}"]` : '';
  const arrows = all.flatMap(({ address, dependsOn }) =>
    dependsOn.map((from) => `"${from}" -> "${address}"${end('ltail', from)}${end('lhead', address)}`),
  );
  const style = ['rankdir=LR', 'compound=true', 'node [shape=box, style=rounded]'];
  return ['digraph {', ...indent([...style, ...graph.flatMap(declare), ...arrows], 2), '}'];
}

function flattened(graph: readonly GraphNode[]): GraphNode[] {
  return graph.flatMap((node) => [node, ...flattened(node.members ?? [])]);
}

function labelOf({ label, forEach }: GraphNode): string {
  return forEach ? `${label} (for each)` : label;
}
