import { attempt, Blocked, mapAll } from '#compiler';
import type { Diagnostic, Move } from '#contracts';
import { formatPath, parsePath, type Path } from '#stacks';
import { countResources, providersIn, writeState } from '#tfstate';
import { JobBoard } from './job-board.js';
import type { JobRequest, RoundJobs, RunSetting, StoredInstance } from './model.js';
import { dependenciesAfter } from './move-dependencies.js';
import { departuresFrom, rewriteStates } from './move-resources.js';
import { type Hop, MoveRouter, rangeOfHop, type Router } from './move-router.js';
import { UndoingRouter } from './move-undoing.js';
import { type Moves, occupiedTarget, type PlannedMove } from './moves.js';

export interface MovesInput {
  readonly stored: ReadonlyMap<string, StoredInstance>;
  readonly jobs: RoundJobs;
  /** If the deployment has applied this configuration before: the moves of each run since, which are to be undone. */
  readonly madeSince?: readonly (readonly Move[])[];
  /** The states that were asked for so far, by the address that they are stored at. Null where there is none. */
  readonly states: ReadonlyMap<string, string | null>;
}

export type MovesDecision =
  | { readonly kind: 'pending'; readonly requests: readonly JobRequest[] }
  /** Ask again with the states of these instances. */
  | { readonly kind: 'needs-states'; readonly components: readonly string[] }
  | { readonly kind: 'failed'; readonly diagnostics: readonly Diagnostic[] }
  /** With the new states of the instances that gain or lose resources. */
  | { readonly kind: 'planned'; readonly moves: Moves; readonly states: ReadonlyMap<string, string> };

/** The way of one stored instance. */
interface Route {
  readonly from: string;
  readonly to: string;
  readonly path: Path;
  readonly hops: readonly Hop[];
  readonly resources: number;
}

/** Works out what the `moved` blocks have left to do in a deployment, and what its states are afterwards. */
export function planMoves(run: RunSetting, input: MovesInput): MovesDecision {
  const board = new JobBoard(input.jobs);
  const router = input.madeSince?.length ? new UndoingRouter(input.madeSince) : new MoveRouter(run, board);
  const decision = attempt(() => decide(run, router, input));
  if (!(decision instanceof Blocked)) return decision;

  const { obstacle } = decision;
  if (obstacle.kind === 'waiting') return { kind: 'pending', requests: board.requests() };
  if (obstacle.kind === 'failed') return obstacle;
  const detail = `Moves are worked out before the plan, but ${obstacle.reason}.`;
  return { kind: 'failed', diagnostics: [{ severity: 'error', summary: 'Move is not known yet', detail }] };
}

function decide(run: RunSetting, router: Router, { stored, states }: MovesInput): MovesDecision {
  const routes = routesByTarget(router, stored);
  const sources = [...routes.values()].filter(
    ({ path, hops, resources }) => resources > 0 && [path, ...hops.map(({ to }) => to)].some((at) => router.splits(at)),
  );
  const unread = (addresses: string[]): string[] => [...new Set(addresses)].filter((each) => !states.has(each));
  const unreadSources = unread(sources.map(({ from }) => from));
  if (unreadSources.length > 0) return { kind: 'needs-states', components: unreadSources };

  const departures = mapAll(sources, (source) => departuresFrom(router, source, states.get(source.from))).flat();
  // An address that no instance will have may still have the empty state of one that was destroyed.
  const storedAt = (component: string): string | undefined =>
    routes.get(component)?.from ?? (stored.has(component) ? undefined : component);
  const unreadTargets = unread(departures.flatMap(({ move }) => storedAt(move.to.component) ?? []));
  if (unreadTargets.length > 0) return { kind: 'needs-states', components: unreadTargets };

  const { rewritten, edges } = rewriteStates(run, departures, (component) => states.get(storedAt(component) ?? ''));
  const gone = new Map<string, number>();
  for (const { move } of departures) gone.set(move.leaves, (gone.get(move.leaves) ?? 0) + move.resources);
  const renames = [...routes.values()].flatMap((route) => renameOf(route, gone.get(route.to) ?? 0));
  const list = [...renames, ...departures.map(({ move }) => move)];
  return {
    kind: 'planned',
    states: new Map([...rewritten].map(([component, state]) => [component, writeState(state)])),
    moves: {
      list,
      rewritten: [...rewritten].map(([component, state]) => ({
        component,
        resources: countResources(state),
        providers: providersIn(state),
      })),
      dependencies: dependenciesAfter(list, edges, stored),
    },
  };
}

/** An instance without resources gives way to one that has some, and is left for the plan to drop. */
function routesByTarget(router: Router, stored: MovesInput['stored']): Map<string, Route> {
  const all = mapAll(stored, ([from, { resources }]): Route => {
    const path = parsePath(from) ?? [];
    const hops = router.follow(path);
    return { from, path, hops, resources, to: formatPath(hops.at(-1)?.to ?? path) };
  });
  const routes = new Map<string, Route>();
  for (const route of all.toSorted((a, b) => b.resources - a.resources || a.hops.length - b.hops.length)) {
    const occupant = routes.get(route.to);
    if (!occupant) routes.set(route.to, route);
    else if (route.resources > 0) throw occupied(route, occupant);
  }
  return new Map([...routes].sort(([a], [b]) => (a < b ? -1 : 1)));
}

function renameOf({ from, to, hops, resources }: Route, gone: number): PlannedMove[] {
  const last = hops.at(-1);
  if (!last) return [];
  const range = rangeOfHop(last);
  return [{ from: { component: from }, to: { component: to }, resources: resources - gone, range }];
}

function occupied(a: Route, b: Route): Blocked {
  const [moving, other] = a.hops.length > 0 ? [a, b] : [b, a];
  const cause = other.hops.length > 0 ? `${other.from} moves there too` : 'that has resources already';
  const detail = `${moving.from} cannot move to ${moving.to}, since ${cause}. Choose another address, or take one of the two away with a removed block first. To merge them, move their resources or child modules.`;
  return occupiedTarget(rangeOfHop(moving.hops.at(-1)), detail);
}
