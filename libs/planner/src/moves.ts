import { Blocked } from '#compiler';
import { countMoved, type Diagnostic, type Move, type RoundPlan } from '#contracts';
import type { StoredInstance } from './model.js';

export interface PlannedMove extends Move {
  /** Of the last block on its way. None if it undoes a move. */
  readonly range: Diagnostic['range'];
  /** For a resource: the address that the instance which it leaves has after the moves. */
  readonly leaves?: string;
}

/** What a run's `moved` blocks do to the stored instances. All addresses but a move's `from` are the new ones. */
export interface Moves {
  readonly list: readonly PlannedMove[];
  /** The instances that gain or lose resources. */
  readonly rewritten: readonly ({ readonly component: string } & Pick<StoredInstance, 'resources' | 'providers'>)[];
  /** The recorded dependencies that change. */
  readonly dependencies: readonly ({ readonly component: string } & Pick<StoredInstance, 'dependencies'>)[];
}

/** The instances that move as a whole: the new address of each, by its old one. */
export function renamesIn(list: readonly Move[]): Map<string, string> {
  return new Map(list.flatMap(({ from, to }) => (from.address === undefined ? [[from.component, to.component]] : [])));
}

/** Where the state of an instance is stored until the moves are made. Null if what is at its address moves away. */
export function addressBefore({ list = [] }: Partial<Moves> = {}): (component: string) => string | null {
  const renames = renamesIn(list);
  const origins = new Map([...renames].map(([from, to]) => [to, from]));
  return (component) => origins.get(component) ?? (renames.has(component) ? null : component);
}

/** The instances as they will be once the moves are made. */
export function storedAfter(
  { list, rewritten, dependencies }: Moves,
  before: ReadonlyMap<string, StoredInstance>,
): Map<string, StoredInstance> {
  const stored = new Map(before);
  const change = (component: string, changes: Partial<StoredInstance>): void => {
    stored.set(component, { resources: 0, providers: [], dependencies: [], ...stored.get(component), ...changes });
  };
  const renames = renamesIn(list);
  for (const from of renames.keys()) stored.delete(from);
  for (const [from, to] of renames) {
    const source = before.get(from);
    if (source) stored.set(to, { ...source, firstAddress: source.firstAddress ?? from, moving: 'renamed' });
  }
  for (const { component, ...facts } of rewritten) change(component, { ...facts, moving: 'rewritten' });
  for (const { component, ...facts } of dependencies) change(component, facts);
  return stored;
}

/** The first round's approval makes the moves, so only its plan lists them. */
export function withMoves(plan: RoundPlan, { list = [] }: Partial<Moves> = {}): RoundPlan {
  if (plan.round > 1 || list.length === 0) return plan;
  const moves = list.map(({ from, to, resources }) => ({ from, to, resources }));
  return { ...plan, moves, changed: true, counts: { ...plan.counts, move: plan.counts.move + countMoved(moves) } };
}

export function occupiedTarget(range: Diagnostic['range'], detail: string): Blocked {
  return new Blocked({
    kind: 'failed',
    diagnostics: [{ severity: 'error', summary: 'Target of a move is occupied', detail, range }],
  });
}
