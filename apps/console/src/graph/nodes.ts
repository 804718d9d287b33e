import { type ComponentProgress, countMoved, type Run } from '#contracts';

/** With more instances than this, a block is drawn as one node. */
const MAX_UNGROUPED_INSTANCES = 6;
const INSTANCE_KEY = /\[(?:"(?:[^"\\]|\\.)*"|\d+)\]/g;

/** `queued`: its job waits for a worker. */
export type ShownComponent = Omit<ComponentProgress, 'status'> & { status: ComponentProgress['status'] | 'queued' };

export interface GraphNode {
  /** An instance's address, or a block's with `[*]` for its keys. */
  id: string;
  members: ShownComponent[];
  dependsOn: string[];
}

/** With the moves into each, since one that is only renamed would otherwise look untouched. */
export function shownComponents({ components, moves = [] }: Run, queued: readonly string[] = []): ShownComponent[] {
  const waiting = new Set(queued);
  const moved = new Map<string, number>();
  for (const move of moves) moved.set(move.to.component, (moved.get(move.to.component) ?? 0) + countMoved([move]));
  return components.map((progress) => {
    const { component, status, counts } = progress;
    const arrivals = moved.get(component);
    return {
      ...progress,
      status: (status === 'planning' || status === 'applying') && waiting.has(component) ? 'queued' : status,
      counts: counts && arrivals ? { ...counts, move: counts.move + arrivals } : counts,
    };
  });
}

export function nodesOf(components: readonly ShownComponent[]): GraphNode[] {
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

/** A selection is an instance, a deferred block, or a block with `[*]` for its keys. The empty one covers all. */
export function covers(selection: string, component: string): boolean {
  const isWithin = (address: string): boolean =>
    address.startsWith(selection) && ['', '[', '.'].includes(address.charAt(selection.length));
  return selection === '' || isWithin(component) || isWithin(blockOf(component));
}

/** Without the `component.` prefix, to save space. */
export function shortAddress(address: string): string {
  return address.replace(/^component\./, '');
}

/** An address that is longer than this is split, so that a long name does not push its keys out of sight. */
export function nameAndKeys(address: string, length: number): [name: string, keys: string] {
  const short = shortAddress(address);
  if (short.length <= length) return [short, ''];
  return [short.replace(INSTANCE_KEY, ''), short.match(INSTANCE_KEY)?.join('') ?? ''];
}

/** Names differ at their ends as often as at their starts. */
export function cutInTheMiddle(text: string, length: number): string {
  const characters = Array.from(text);
  if (characters.length <= length) return text;
  const half = Math.floor((length - 1) / 2);
  return `${characters.slice(0, half).join('')}…${characters.slice(-half).join('')}`;
}

function blockOf(address: string): string {
  return address.replace(INSTANCE_KEY, '[*]');
}
