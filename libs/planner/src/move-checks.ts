import { attempt, Blocked } from '#compiler';
import { type Diagnostic, formatPlace, type ResourceChange } from '#contracts';
import { formatPath, parsePath, type Path } from '#stacks';
import type { PlanResult } from './component-plans.js';
import { JobBoard } from './job-board.js';
import type { RoundJobs, RunSetting } from './model.js';
import { type BlockHop, hasMovedBlocks, MoveRouter } from './move-router.js';
import type { Moves, PlannedMove } from './moves.js';
import { canonicalAddress } from './resource-address.js';

/** Refuses the plans that a mistake in a `moved` block would lead to: a resource that is created twice, or destroyed. */
export class MoveChecks {
  readonly #router: MoveRouter | undefined;
  readonly #list: readonly PlannedMove[];
  readonly #ofResources: readonly PlannedMove[];

  constructor(run: RunSetting, board: JobBoard, moves: Moves | undefined) {
    this.#router = hasMovedBlocks(run) ? new MoveRouter(run, board) : undefined;
    this.#list = moves?.list ?? [];
    this.#ofResources = this.#list.filter(({ leaves }) => leaves);
  }

  /** The plan of a declared instance. */
  live(address: Path, makePlan: () => PlanResult): PlanResult {
    const router = this.#router;
    if (!router && this.#ofResources.length === 0) return makePlan();
    refuseDeclared(address, router?.next(address));

    const plan = makePlan();
    const component = formatPath(address);
    const creations = plan.view.resources.filter(({ actions }) => actions.includes('create'));
    if (router?.splits(address)) {
      const pathOf = (change: ResourceChange): Path => parsePath(`${component}.${change.address}`) ?? [];
      for (const created of creations) refuseDeclared(pathOf(created), router.next(pathOf(created)));
      for (const deleted of plan.view.resources.filter((change) => isDeletion(change) && change.movedFrom))
        refuseLateArrival(`${component}.${deleted.movedFrom}`, router.next(pathOf(deleted)));
    }
    const arrived = this.#ofResources.filter(({ to }) => to.component === component);
    const left = this.#ofResources.filter(({ leaves }) => leaves === component);
    if (arrived.length + left.length === 0) return plan;

    const diagnostics = [
      recreated(left.filter(isByBlock), creations),
      vanished(arrived, plan),
      destroyed(arrived.filter(isByBlock), plan),
    ].flat();
    if (diagnostics.length > 0) throw new Blocked({ kind: 'failed', diagnostics });
    return plan;
  }

  /** An error if a move is why nothing claims this instance. */
  unclaimed(component: string): Blocked | undefined {
    const move = this.#list.find((each) => isByBlock(each) && each.to.component === component);
    if (!move) return undefined;
    const detail = `${formatPlace(move.from)} moves to ${component}, which this deployment does not declare. Correct "to", or add that instance.`;
    return new Blocked({ kind: 'failed', diagnostics: [errorAt(move, 'Target of a move is not declared', detail)] });
  }
}

/**
 * Where a resource that no state records belongs after the moves. Undefined if that takes a key which the round did not
 * evaluate.
 */
export function addressAfterMoves(run: RunSetting, jobs: RoundJobs, address: string): string | undefined {
  const hops = attempt(() => new MoveRouter(run, new JobBoard(jobs)).follow(parsePath(address) ?? []));
  if (hops instanceof Blocked) return undefined;
  const last = hops.at(-1);
  return last ? formatPath(last.to) : address;
}

const STILL_DECLARED = 'Source of a move is still declared';

function refuseDeclared(path: Path, hop: BlockHop | undefined): void {
  if (!hop) return;
  const detail = `${formatPath(path)} moves to ${formatPath(hop.to)}, but this deployment still declares it, so it would exist twice. Take it out of its block, or out of this one.`;
  throw Blocked.at(hop.block.header, STILL_DECLARED, detail);
}

/** A module's own `moved` blocks come after the stack's, so a deployment that has missed one misses the move as well. */
function refuseLateArrival(stored: string, hop: BlockHop | undefined): void {
  if (!hop) return;
  const detail = `This deployment still has the resource as ${stored}, which only a moved block of the module takes to "from", so it would be destroyed. Add a moved block from that address to ${formatPath(hop.to)}.`;
  throw Blocked.at(hop.block.header, 'Source of a move has an earlier address', detail);
}

/** Finds what the router cannot: the block names the source by the address that its component had before. */
function recreated(left: readonly PlannedMove[], creations: readonly ResourceChange[]): Diagnostic[] {
  const created = addressesOf(creations);
  const move = left.find(({ from }) => created.has(from.address));
  if (!move) return [];
  const detail = `${formatPlace(move.from)} moves to ${formatPlace(move.to)}, but the module of ${move.leaves} still declares it, so it would exist twice. Take it out of that module.`;
  return [errorAt(move, STILL_DECLARED, detail)];
}

/** A provider that looks in another account or region finds nothing. The plan would forget the resource, and create another. */
function vanished(arrived: readonly PlannedMove[], { view }: PlanResult): Diagnostic[] {
  const lost = [
    ...view.drift.filter(isDeletion),
    ...view.resources.filter(({ reason }) => reason === 'forget_because_not_found'),
  ];
  const addresses = addressesOf(lost);
  const move = arrived.find(({ to }) => addresses.has(to.address));
  if (!move) return [];
  const detail = `The provider that ${move.to.component} gives ${move.to.address} does not find it. Pass the configuration that it had in ${move.from.component}. If it is really gone, record that first with "stackd apply --refresh-only".`;
  return [errorAt(move, 'Moved resource not found', detail)];
}

/** A block whose resources are all destroyed on arrival has the wrong `to`. If only some are, the module has changed. */
function destroyed(arrived: readonly PlannedMove[], { view }: PlanResult): Diagnostic[] {
  const deleted = addressesOf(view.resources.filter((change) => isDeletion(change) && change.deposed === undefined));
  const blockOf = ({ range }: PlannedMove): string => JSON.stringify(range);
  const sound = new Set(arrived.filter(({ to }) => !deleted.has(to.address)).map(blockOf));
  const wrong = new Map(arrived.filter((move) => !sound.has(blockOf(move))).map((move) => [blockOf(move), move]));
  return [...wrong.values()].map((move) => {
    const detail = `${formatPlace(move.from)} moves to ${formatPlace(move.to)}, which that module does not declare, so it would be destroyed. Correct "to". To destroy it, delete this block.`;
    return errorAt(move, 'Target of a move is not declared', detail);
  });
}

function isByBlock({ range }: PlannedMove): boolean {
  return range !== undefined;
}

function isDeletion({ actions }: ResourceChange): boolean {
  return actions.join() === 'delete';
}

/** As the state had them, before the module's own `moved` blocks. */
function addressesOf(changes: readonly ResourceChange[]): Set<string | undefined> {
  return new Set(changes.flatMap(({ address, movedFrom }) => canonicalAddress(movedFrom ?? address) ?? []));
}

function errorAt({ range }: PlannedMove, summary: string, detail: string): Diagnostic {
  return { severity: 'error', summary, detail, range };
}
