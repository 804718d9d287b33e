import { Injectable } from '@nestjs/common';
import { type DeploymentLock, type NamedValue, type PageQuery, ProblemError, type UpdateDeployment } from '#contracts';
import type { RunFacts } from '#runs';
import {
  columnList,
  Database,
  type DeploymentRow,
  newId,
  now,
  pageArguments,
  Prisma,
  sealedColumn,
  Sealer,
  type StackRow,
  type Statements,
  type Transaction,
} from '../../platform/index.js';
import { StacksService } from '../stacks/index.js';
import { DeploymentNames, formerNamesOf } from './deployment-names.js';

const COLUMNS = columnList(Prisma.DeploymentScalarFieldEnum);
const OUTPUTS = sealedColumn('Deployment', 'outputs').json<readonly NamedValue[]>();

export interface DeploymentName {
  stack: string;
  deployment: string;
}

type ConfigurationIds = Pick<DeploymentRow, 'name' | 'configurationId' | 'attemptedConfigurationId' | 'activeRunId'>;

const CONFIGURATION_IDS = { name: true, configurationId: true, attemptedConfigurationId: true, activeRunId: true };

/** The deployments' rows. Whoever changes one, or its runs, jobs or states, takes `lockRow` first. */
@Injectable()
export class DeploymentStore {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly stacks: StacksService,
  ) {}

  async byName({ stack, deployment }: DeploymentName): Promise<DeploymentRow> {
    const [row] = await this.ofStack(this.db, (await this.stacks.byName(stack)).id, [deployment]);
    if (!row) throw new ProblemError('not_found', `Stack "${stack}" has no deployment named "${deployment}".`);
    return row;
  }

  byId(tx: Transaction, id: string): Promise<DeploymentRow & { stack: StackRow }> {
    return tx.deployment.findUniqueOrThrow({ where: { id }, include: { stack: true } });
  }

  /** All of them, or those with these names. The oldest first. */
  ofStack(tx: Transaction, stackId: string, names?: string[]): Promise<DeploymentRow[]> {
    return tx.deployment.findMany({ where: { stackId, name: { in: names } }, orderBy: { id: 'asc' } });
  }

  page(stackId: string, query: PageQuery, names: string[] | undefined): Promise<DeploymentRow[]> {
    const page = pageArguments(query);
    return this.db.deployment.findMany({ ...page, where: { ...page.where, stackId, name: { in: names } } });
  }

  async names(tx: Transaction, stackId: string): Promise<DeploymentNames> {
    return new DeploymentNames(
      await tx.deployment.findMany({ where: { stackId }, select: { name: true, formerNames: true } }),
    );
  }

  /** Those that still have a component, other than the named ones. */
  inUseExcept(stackId: string, names: string[]): Promise<DeploymentRow[]> {
    const where = { stackId, name: { notIn: names }, instances: { some: { present: true } } };
    return this.db.deployment.findMany({ where, orderBy: { id: 'asc' } });
  }

  configurationsOf(tx: Transaction, stackId: string): Promise<ConfigurationIds[]> {
    return tx.deployment.findMany({ where: { stackId }, select: CONFIGURATION_IDS, orderBy: { name: 'asc' } });
  }

  /** The deployments of the stacks that read this one. */
  downstreamOf(tx: Transaction, stack: string): Promise<ConfigurationIds[]> {
    const where = { stack: { upstreams: { has: stack } } };
    return tx.deployment.findMany({ where, select: CONFIGURATION_IDS, orderBy: { id: 'asc' } });
  }

  /** The stacks that read this one, and that have a deployment which is applied in full or in part. */
  async stacksReading(tx: Transaction, stack: string): Promise<string[]> {
    const OR = [{ configurationId: { not: null } }, { attemptedConfigurationId: { not: null } }];
    const where = { stack: { upstreams: { has: stack } }, OR };
    const rows = await tx.deployment.findMany({ where, select: { stack: { select: { name: true } } } });
    return [...new Set(rows.map((row) => row.stack.name))];
  }

  /** Creates those that are missing, and gives the ids of all by name. */
  async ensure(tx: Transaction, stackId: string, names: string[]): Promise<Map<string, string>> {
    // Sorted, so that two requests that create the same deployments cannot deadlock.
    const data = names.toSorted().map((name) => ({ id: newId('deployment'), stackId, name }));
    await tx.deployment.createMany({ data, skipDuplicates: true });
    const rows = await tx.deployment.findMany({
      where: { stackId, name: { in: names } },
      select: { id: true, name: true },
    });
    return new Map(rows.map(({ id, name }) => [name, id]));
  }

  /** Holds the row until the transaction ends, and gives it as it is then. */
  async lockRow(tx: Statements, id: string): Promise<DeploymentRow> {
    // The weaker of the two update locks, which still lets new runs refer to the row.
    const [row] = await tx.$queryRaw<DeploymentRow[]>`
      SELECT ${COLUMNS} FROM "Deployment" WHERE id = ${id} FOR NO KEY UPDATE`;
    if (!row) throw new ProblemError('not_found', 'The deployment was deleted, with its runs.');
    return row;
  }

  rename(tx: Transaction, row: DeploymentRow, name: string): Promise<void> {
    return update(tx, row.id, {
      name,
      formerNames: [...formerNamesOf(row), { name: row.name, until: newId('rename') }],
    });
  }

  /** Every pool that a deployment names. */
  async pools(): Promise<string[]> {
    const groups = await this.db.deployment.groupBy({ by: ['pool', 'applyPool'] });
    return groups.flatMap(({ pool, applyPool }) => [pool ?? [], applyPool ?? []].flat());
  }

  changeSettings(tx: Transaction, id: string, changes: UpdateDeployment): Promise<void> {
    return update(tx, id, changes);
  }

  /** Sets or lifts a person's lock. */
  setLock(tx: Transaction, id: string, lock: { reason: string; actor: string } | null): Promise<void> {
    return update(tx, id, { lockReason: lock?.reason ?? null, lockedBy: lock?.actor ?? null, lockedAt: lock && now() });
  }

  setActiveRun(tx: Transaction, id: string, activeRunId: string | null): Promise<void> {
    return update(tx, id, { activeRunId });
  }

  /** `configurationId` is left out for a run that only brings states up to date. */
  recordAttempt(
    tx: Transaction,
    id: string,
    { engine, configurationId, destroy }: { engine: string | null; configurationId?: string; destroy?: boolean },
  ): Promise<void> {
    // However far a destroy gets, no change upstream may bring back what it destroyed.
    return update(tx, id, {
      engine,
      attemptedConfigurationId: configurationId,
      configurationId: destroy ? null : undefined,
    });
  }

  /**
   * Makes every plan of the deployment stale. The configuration that was applied before no longer fits the states, so
   * neither a drift check nor a change upstream may use it.
   */
  recordMoves(tx: Transaction, id: string): Promise<void> {
    return update(tx, id, { movedAt: now(), configurationId: null, revision: { increment: 1 } });
  }

  /** The last applied configuration stays, also for a destroy, although the state no longer matches it. */
  recordPartial(tx: Transaction, id: string, partialRunId: string): Promise<void> {
    return update(tx, id, { partialRunId });
  }

  /** With null after a destroy. */
  recordSuccess(tx: Transaction, id: string, configurationId: string | null): Promise<void> {
    return update(tx, id, { configurationId, attemptedConfigurationId: null, partialRunId: null });
  }

  async markAllRestored(): Promise<void> {
    await this.db.deployment.updateMany({ data: { restored: true } });
  }

  clearRestored(tx: Transaction, id: string): Promise<void> {
    return update(tx, id, { restored: false });
  }

  outputsOf(row: DeploymentRow): readonly NamedValue[] {
    return this.sealer.open(OUTPUTS, row) ?? [];
  }

  /** Makes every plan of the deployment stale. */
  setOutputs(tx: Transaction, id: string, outputs: readonly NamedValue[]): Promise<void> {
    return update(tx, id, { outputs: this.sealer.seal(OUTPUTS, { id }, outputs), revision: { increment: 1 } });
  }
}

/** The lock that a person set. */
export function lockOf({ lockReason: reason, lockedBy, lockedAt }: DeploymentRow): DeploymentLock | null {
  return reason && lockedBy && lockedAt ? { reason, lockedBy, lockedAt: lockedAt.toISOString() } : null;
}

export function deploymentFacts(row: DeploymentRow): RunFacts['deployment'] {
  const { name, activeRunId, configurationId, partialRunId, restored } = row;
  return { name, activeRunId, configurationId, partialRunId, restored, lock: lockOf(row) };
}

/** The one that knows every component of the state: an apply that failed halfway may have added some. */
export function newestConfiguration({ attemptedConfigurationId, configurationId }: DeploymentRow): string | null {
  return attemptedConfigurationId ?? configurationId;
}

async function update(tx: Transaction, id: string, data: Prisma.DeploymentUpdateManyMutationInput): Promise<void> {
  await tx.deployment.updateMany({ where: { id }, data });
}
