import type { ComponentProgress } from '#contracts';

/** With more instances than this, a block is drawn as one node. */
const MAX_UNGROUPED_INSTANCES = 6;
const INSTANCE_KEY = /\[(?:"(?:[^"\\]|\\.)*"|\d+)\]/g;

export interface GraphNode {
  /** An instance's address, or a block's with `[*]` for its keys. */
  id: string;
  members: ComponentProgress[];
  dependsOn: string[];
}

export function nodesOf(components: readonly ComponentProgress[]): GraphNode[] {
  const sizes = new Map<string, number>();
  for (const { component } of components) sizes.set(blockOf(component), (sizes.get(blockOf(component)) ?? 0) + 1);

  const nodes = new Map<string, GraphNode>();
  const nodeIds = new Map<string, string>();
  for (const progress of components) {
    const block = blockOf(progress.component);
    const id = (sizes.get(block) ?? 0) > MAX_UNGROUPED_INSTANCES ? block : progress.component;
    const node = nodes.get(id) ?? { id, members: [], dependsOn: [] };
    node.members.push(progress);
    nodes.set(id, node);
    nodeIds.set(progress.component, id);
  }
  for (const node of nodes.values()) {
    const ids = node.members.flatMap(({ dependsOn = [] }) => dependsOn.flatMap((each) => nodeIds.get(each) ?? []));
    node.dependsOn = [...new Set(ids)].filter((id) => id !== node.id);
  }
  return [...nodes.values()];
}

/** Whether a selection, which is an instance or a block with `[*]`, covers a component. The empty one covers all. */
export function covers(selection: string, component: string): boolean {
  return selection === '' || selection === component || selection === blockOf(component);
}

/** Without the `component.` prefix, to save space. */
export function shortAddress(address: string): string {
  return address.replace(/^component\./, '');
}

function blockOf(address: string): string {
  return address.replace(INSTANCE_KEY, '[*]');
}
