import { Injectable } from '@nestjs/common';
import { type Deployment, EngineName, type Page, type PageQuery } from '#contracts';
import {
  type DeploymentName,
  DeploymentStore,
  formerNamesOf,
  Holds,
  InstanceRecords,
  lockOf,
} from '../../domains/deployments/index.js';
import { driftStatuses, RunViews } from '../../domains/execution/index.js';
import { StacksService } from '../../domains/stacks/index.js';
import { type Caller, Database, type DeploymentRow, toPage } from '../../platform/index.js';

/** Deployments as readers see them. */
@Injectable()
export class DeploymentViews {
  constructor(
    private readonly db: Database,
    private readonly stacks: StacksService,
    private readonly deployments: DeploymentStore,
    private readonly records: InstanceRecords,
    private readonly runs: RunViews,
    private readonly holds: Holds,
  ) {}

  async get(name: DeploymentName): Promise<Deployment> {
    const row = await this.deployments.byName(name);
    return (await this.#presenter([row.id]))(row);
  }

  async list(caller: Caller, stack: string, query: PageQuery): Promise<Page<Deployment>> {
    const { id: stackId } = await this.stacks.byName(stack);
    const rows = await this.deployments.page(stackId, query, caller.deploymentsWith('read', stack));
    return toPage(rows, query, await this.#presenter(rows.map(({ id }) => id)));
  }

  /** Reads what these deployments of one stack need in a fixed number of queries. */
  async #presenter(ids: string[]): Promise<(row: DeploymentRow) => Deployment> {
    const componentsOf = await this.records.summaries(this.db, ids);
    const latestRuns = await this.runs.latestOf(ids);
    const awaiting = await this.runs.awaitingApproval(ids);
    const drift = await driftStatuses(this.db, ids);
    const holdOf = await this.holds.ofEach(this.db, ids);
    return (row) => ({
      id: row.id,
      name: row.name,
      formerNames: formerNamesOf(row).length > 0 ? formerNamesOf(row).map(({ name }) => name) : undefined,
      engine: EngineName.nullable().parse(row.engine),
      configurationId: row.configurationId,
      concurrency: row.concurrency,
      pool: row.pool,
      applyPool: row.applyPool,
      components: componentsOf(row.id),
      revision: row.revision,
      latestRun: latestRuns.find(({ deployment }) => deployment === row.name) ?? null,
      awaitingApproval: awaiting.filter(({ deployment }) => deployment === row.name),
      partialRunId: row.partialRunId,
      lock: lockOf(row),
      hold: holdOf(row.id) ?? null,
      drift: drift.get(row.id) ?? null,
      createdAt: row.createdAt.toISOString(),
    });
  }
}
