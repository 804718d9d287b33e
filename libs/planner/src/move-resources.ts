import { randomUUID } from 'node:crypto';
import { Blocked, mapAll } from '#compiler';
import { callNamed, formatPath, parsePath, type Path, type ProviderSlot, slotOfResource, splitPath } from '#stacks';
import {
  blockAddress,
  instanceAddress,
  objectsOf,
  parseState,
  skimState,
  type State,
  type StateObject,
  withObjects,
  withSlot,
} from '#tfstate';
import type { RunSetting } from './model.js';
import { declarationsAt, rangeOfHop, type Router } from './move-router.js';
import { occupiedTarget, type PlannedMove } from './moves.js';

/** A resource instance that does not stay in the state of its component, or not under its address. */
export interface Departure {
  readonly move: PlannedMove & { readonly leaves: string };
  /** As the state spells it. */
  readonly address: string;
  readonly to: Path;
}

/** The first component has a resource that depends on one of the second. */
export type Edge = readonly [dependant: string, dependency: string];

/** An object of a state, and where it is after the moves. */
interface Placed {
  readonly origin: string;
  readonly before: StateObject;
  readonly component: string;
  readonly after: StateObject;
  readonly departure?: Departure;
}

/** `source` is a stored instance, with its address before and after the moves. */
export function departuresFrom(
  router: Router,
  source: { readonly from: string; readonly to: string },
  text: string | null | undefined,
): Departure[] {
  const state = text ? skimState(text) : undefined;
  const counts = new Map<string, number>();
  for (const { resource, instance } of state ? objectsOf(state) : []) {
    const address = instanceAddress(resource, instance);
    if (resource.mode === 'managed') counts.set(address, (counts.get(address) ?? 0) + 1);
  }
  return mapAll(counts, ([address, resources]): Departure[] => {
    const path = parsePath(`${source.from}.${address}`) ?? [];
    const hops = router.follow(path);
    const last = hops.at(-1);
    const from = { component: source.from, address: formatPath(splitPath(path).inModule) };
    const target = splitPath(last?.to ?? path);
    const to = { component: formatPath(target.address), address: formatPath(target.inModule) };
    if (last && (to.component !== source.to || to.address !== from.address)) {
      const move = { from, to, resources, range: rangeOfHop(last), leaves: source.to };
      return [{ move, address, to: last.to }];
    }
    for (const at of [path, ...hops.map((hop) => hop.to)]) refuseMissingKey(router, at);
    return [];
  }).flat();
}

/** The resource would stay where its block is gone, and be destroyed. */
function refuseMissingKey(router: Router, path: Path): void {
  const block = router.blockWithoutKeyOf?.(path);
  if (!block) return;
  const detail = `${formatPath(path)} has a key that "from" leaves out, and that has no place in "to". Write the key in "from", or use for_each.`;
  throw Blocked.at(block.from.span, 'Missing key in a moved block', detail);
}

/** The new state of each instance that gains or loses a resource, under the next serial. */
export function rewriteStates(
  run: RunSetting,
  departures: readonly Departure[],
  stateOf: (component: string) => string | null | undefined,
): { rewritten: Map<string, State>; edges: Edge[] } {
  const components = new Set(departures.flatMap(({ move }) => [move.leaves, move.to.component]));
  const before = new Map(
    [...components].flatMap((component) => {
      const text = stateOf(component);
      return text ? [[component, parseState(text)] as const] : [];
    }),
  );
  const leaving = new Map(departures.map((each) => [`${each.move.leaves}.${each.address}`, each]));
  const placed = [...before].flatMap(([origin, state]) =>
    objectsOf(state).map((object): Placed => {
      const departure = leaving.get(`${origin}.${instanceAddress(object.resource, object.instance)}`);
      const component = departure?.move.to.component ?? origin;
      return {
        origin,
        before: object,
        component,
        after: departure ? relocated(run, object, departure) : object,
        departure,
      };
    }),
  );
  refuseCollisions(placed);

  const { objects, edges } = withDependencies(placed.filter(isKept(departures)));
  const [template] = before.values();
  const rewritten = [...components].map((component): [string, State] => {
    const state = before.get(component) ?? { ...template, lineage: randomUUID(), serial: 0, outputs: {} };
    return [component, { ...withObjects(state, objects.get(component) ?? []), serial: state.serial + 1 }];
  });
  return { rewritten: new Map(rewritten), edges };
}

/** The data sources of a module that resources leave are dropped: their provider may have left too. A plan reads them anew. */
function isKept(departures: readonly Departure[]): (each: Placed) => boolean {
  const left = new Set(departures.map(({ move }) => move.leaves));
  return ({ origin, before }) => before.resource.mode === 'managed' || !left.has(origin);
}

function relocated(run: RunSetting, { resource, instance }: StateObject, { to }: Departure): StateObject {
  const { inModule } = splitPath(to);
  const last = inModule.at(-1);
  const slot = slotAt(run, to);
  return {
    resource: {
      ...resource,
      module: formatPath(inModule.slice(0, -1)) || undefined,
      name: last?.name.slice(resource.type.length + 1) ?? resource.name,
      provider: resource.provider && slot ? withSlot(resource.provider, slot) : resource.provider,
    },
    instance: { ...instance, index_key: last?.key },
  };
}

/** The new module may know the resource's provider by another alias. */
function slotAt({ configuration }: RunSetting, path: Path): ProviderSlot | undefined {
  const { address, inModule } = splitPath(path);
  const [stack, last] = [declarationsAt(configuration.root, address.slice(0, -1)), address.at(-1)];
  const call = stack && last && callNamed(stack, last);
  return call?.kind === 'component' && call.module ? slotOfResource(call.module, inModule) : undefined;
}

function refuseCollisions(placed: readonly Placed[]): void {
  const occupants = new Map<string, Placed>();
  for (const each of placed) {
    const address = `${each.component}.${instanceAddress(each.after.resource, each.after.instance)}`;
    const other = occupants.get(address) ?? each;
    occupants.set(address, each);
    const departure = each.departure ?? other.departure;
    // An instance and its deposed objects share their address, and their departure.
    if (!departure || each.departure === other.departure) continue;
    const { from } = departure.move;
    const cause =
      each.departure && other.departure ? 'another resource moves there too' : 'the state has a resource there';
    const detail = `${from.component}.${from.address} cannot move to ${address}, since ${cause}. Choose another address, or destroy or forget one of the two first.`;
    throw occupiedTarget(departure.move.range, detail);
  }
}

/** A dependency within one state follows its resource. One that now crosses states orders the components instead. */
function withDependencies(placed: readonly Placed[]): { objects: Map<string, StateObject[]>; edges: Edge[] } {
  const blocks = new Map<string, Map<string, { component: string; address: string }>>();
  for (const { origin, before, component, after } of placed) {
    const [id, address] = [`${origin}.${blockAddress(before)}`, blockAddress(after)];
    blocks.set(id, (blocks.get(id) ?? new Map()).set(`${component}.${address}`, { component, address }));
  }

  const objects = new Map<string, StateObject[]>();
  const edges = new Map<string, Edge>();
  // Those that stay come first, so that a resource which gains instances keeps its provider.
  for (const { origin, component, after } of placed.toSorted((a, b) => Number(!b.departure) - Number(!a.departure))) {
    const all = (after.instance.dependencies ?? []).flatMap((each) => [
      ...(blocks.get(`${origin}.${each}`)?.values() ?? []),
    ]);
    for (const { component: other } of all)
      if (other !== component) edges.set(`${component} ${other}`, [component, other]);
    const own = [...new Set(all.filter((each) => each.component === component).map(({ address }) => address))];
    const list = objects.get(component) ?? [];
    list.push({ ...after, instance: { ...after.instance, dependencies: own.length > 0 ? own : undefined } });
    objects.set(component, list);
  }
  return { objects, edges: [...edges.values()] };
}
