import { Injectable } from '@nestjs/common';
import type { RunSelection } from '#contracts';
import {
  destroys,
  isSpeculative,
  keepsAutoApprove,
  refuseIfSpeculative,
  retiringKind,
  RUN_KINDS,
  type RunKind,
  type RunOrigin,
} from '#runs';
import {
  audit,
  type AuditEntry,
  fromNow,
  IDEMPOTENCY_MS,
  lockName,
  newId,
  type RunRow,
  Sealer,
  SYSTEM,
  type Transaction,
} from '../../../platform/index.js';
import { type DeploymentNames, DeploymentStore, type Push } from '../../deployments/index.js';
import { pinConfigurations, StacksService, type StoredConfiguration } from '../../stacks/index.js';
import { RUN_PUSHED } from '../store/run-store.js';

export interface RunTarget {
  readonly name: string;
  readonly source: StoredConfiguration;
  /** The newest configuration has no such block, and `source` is the last that had. */
  readonly deleted?: boolean;
  readonly replace?: string[];
  /** For a run of the kind `push`. */
  readonly push?: Push;
  /** For a run of the kind `rollback`: the configuration that it leaves. */
  readonly rollbackFrom?: string;
}

export interface RunOrder {
  readonly kind: RunKind;
  readonly origin: RunOrigin;
  readonly autoApprove?: boolean;
  readonly changedOnly?: boolean;
  /** For a partial run. */
  readonly selection?: RunSelection;
  readonly planJson?: boolean;
  readonly debug?: boolean;
  /** None if a change upstream or the schedule is the cause. */
  readonly author?: string;
  /** A `RequestDigest`. Its repeat is given the runs that the first request made. */
  readonly request?: string;
  readonly retryOf?: string;
}

/** The only way in for a run. Its callers, `RunStarter` and `Publishing`, wake the runs after their commit. */
@Injectable()
export class RunCreator {
  constructor(
    private readonly sealer: Sealer,
    private readonly stacks: StacksService,
    private readonly deployments: DeploymentStore,
  ) {}

  /** Queues a run for each deployment of one stack, and gives their ids. */
  async create(tx: Transaction, targets: readonly RunTarget[], order: RunOrder): Promise<string[]> {
    const earlier = order.request ? await runsMadeBy(tx, order.request) : [];
    if (earlier.length > 0 || !targets[0]) return earlier;
    for (const { source } of targets) refuseIfSpeculative(order.kind, source);

    const { id: stackId, name: stack } = await this.stacks.byId(tx, targets[0].source.stackId);
    await pinConfigurations(
      tx,
      targets.flatMap(({ source, rollbackFrom }) => [source.id, rollbackFrom ?? source.id]),
    );
    // A rename waits for the pins, but may have come between the choice of the targets and them.
    const names = await this.deployments.names(tx, stackId);
    for (const { name, source } of targets) names.refuseIfOutdated(source, [name]);
    const deploymentIds = await this.deployments.ensure(
      tx,
      stackId,
      targets.map(({ name }) => name),
    );
    const batch = newId('rollout');
    const runs = inDeclaredOrder(targets, names).map((target) => ({
      deployment: target.name,
      row: {
        ...this.#rowFor(target, order, batch, names),
        stackId,
        deploymentId: deploymentIds.get(target.name) ?? '',
      },
    }));
    await tx.run.createMany({ data: runs.map(({ row }) => row) });
    const actor = order.author ?? SYSTEM;
    await audit(
      tx,
      ...runs.map(({ deployment, row }): AuditEntry => ({
        actor,
        action: 'run.started',
        stack,
        details: detailsOf(row, deployment),
      })),
    );
    return runs.map(({ row }) => row.id);
  }

  #rowFor(
    { name, source, deleted, replace = [], push, rollbackFrom }: RunTarget,
    order: RunOrder,
    batch: string,
    names: DeploymentNames,
  ): NewRun {
    const { origin, author, request, autoApprove = false, changedOnly = false } = order;
    const id = newId('run');
    const kind = deleted ? retiringKind(order.kind) : order.kind;
    const block = names.block(source, name);
    const group = RUN_KINDS[kind].rollsOut ? block?.group : undefined;
    return {
      id,
      kind,
      origin,
      author: author ?? null,
      request: request ?? null,
      configurationId: source.id,
      planJson: order.planJson ?? false,
      debug: order.debug ?? false,
      replace,
      changedOnly: changedOnly && !destroys(kind, block),
      include: order.selection?.include ?? [],
      exclude: order.selection?.exclude ?? [],
      pushed: push ? this.sealer.seal(RUN_PUSHED, { id }, push) : null,
      destroy: destroys(kind, block),
      autoApprove: autoApprove && keepsAutoApprove(kind),
      speculative: isSpeculative(kind, source, name),
      batch,
      rollbackFrom: rollbackFrom ?? null,
      retryOf: order.retryOf ?? null,
      rollout: group?.failureTolerance === undefined ? null : `${batch} ${group.name}`,
    };
  }
}

type NewRun = Pick<
  RunRow,
  | 'id'
  | 'kind'
  | 'origin'
  | 'author'
  | 'request'
  | 'configurationId'
  | 'replace'
  | 'changedOnly'
  | 'include'
  | 'exclude'
  | 'pushed'
  | 'destroy'
  | 'autoApprove'
  | 'speculative'
  | 'batch'
  | 'rollbackFrom'
  | 'retryOf'
  | 'planJson'
  | 'debug'
  | 'rollout'
>;

/** The runs' ids rise in this order, and a rollout goes by them. Deployments whose blocks were deleted come last. */
function inDeclaredOrder(targets: readonly RunTarget[], names: DeploymentNames): RunTarget[] {
  const placeOf = ({ name, source, deleted }: RunTarget): number =>
    deleted
      ? Number.MAX_SAFE_INTEGER
      : [...source.configuration.deployments.deployments.keys()].indexOf(names.block(source, name)?.name ?? name);
  const placed = targets.map((target) => ({ target, place: placeOf(target) }));
  return placed.toSorted((a, b) => a.place - b.place).map(({ target }) => target);
}

function detailsOf(
  {
    id,
    kind,
    configurationId,
    replace,
    changedOnly,
    include,
    exclude,
    destroy,
    autoApprove,
    rollbackFrom,
    retryOf,
    planJson,
    debug,
  }: NewRun,
  deployment: string,
): AuditEntry['details'] {
  const { operation, mode } = RUN_KINDS[kind];
  return {
    run: id,
    deployment,
    configuration: configurationId,
    operation,
    mode: mode === 'normal' ? undefined : mode,
    replace: replace.length > 0 ? replace : undefined,
    changedOnly: changedOnly || undefined,
    include: include.length > 0 ? include : undefined,
    exclude: exclude.length > 0 ? exclude : undefined,
    destroy,
    autoApprove,
    rollbackFrom: rollbackFrom ?? undefined,
    retryOf: retryOf ?? undefined,
    planJson: planJson || undefined,
    debug: debug || undefined,
  };
}

async function runsMadeBy(tx: Transaction, request: string): Promise<string[]> {
  // The first request may not have committed yet.
  await lockName(tx, request);
  const where = { request, createdAt: { gt: fromNow(-IDEMPOTENCY_MS) } };
  const runs = await tx.run.findMany({ where, select: { id: true }, orderBy: { id: 'asc' } });
  return runs.map(({ id }) => id);
}
