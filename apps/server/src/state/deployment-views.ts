import { Injectable } from '@nestjs/common';
import { EngineName, ProblemError, type Deployment, type Page, type PageQuery } from '#contracts';
import { Database } from '../database/database.js';
import type { Deployment as DeploymentRow } from '../database/generated/client.js';
import { driftStatuses } from '../drift/drift-status.js';
import { Holds } from '../holds/holds.js';
import { pageArguments, toPage } from '../http/paging.js';
import { RunViews } from '../runs/run-views.js';
import { StacksService } from '../stacks/stacks.service.js';
import { lockOf } from './lock-status.js';

export interface DeploymentName {
  stack: string;
  deployment: string;
}

/** Deployments as readers see them. */
@Injectable()
export class DeploymentViews {
  constructor(
    private readonly db: Database,
    private readonly stacks: StacksService,
    private readonly runs: RunViews,
    private readonly holds: Holds,
  ) {}

  async find({ stack, deployment }: DeploymentName): Promise<DeploymentRow> {
    const { id: stackId } = await this.stacks.byName(stack);
    const row = await this.db.deployment.findUnique({ where: { stackId_name: { stackId, name: deployment } } });
    if (!row) throw new ProblemError('not_found', `Stack "${stack}" has no deployment named "${deployment}".`);
    return row;
  }

  async get(name: DeploymentName): Promise<Deployment> {
    const row = await this.find(name);
    return (await this.#presenter([row.id]))(row);
  }

  async list(stack: string, query: PageQuery): Promise<Page<Deployment>> {
    const page = pageArguments(query);
    const where = { ...page.where, stackId: (await this.stacks.byName(stack)).id };
    const rows = await this.db.deployment.findMany({ ...page, where });
    return toPage(rows, query, await this.#presenter(rows.map(({ id }) => id)));
  }

  /** Reads what these deployments of one stack need in a fixed number of queries. */
  async #presenter(ids: string[]): Promise<(row: DeploymentRow) => Deployment> {
    const instances = await this.db.componentInstance.findMany({
      where: { deploymentId: { in: ids }, present: true },
      select: { deploymentId: true, address: true, resources: true, versionId: true },
      orderBy: { address: 'asc' },
    });
    const versions = await this.db.stateVersion.findMany({
      where: { id: { in: instances.flatMap(({ versionId }) => versionId ?? []) } },
      select: { id: true, serial: true },
    });
    const serials = new Map<string | null, number>(versions.map(({ id, serial }) => [id, serial]));
    const latestRuns = await this.runs.latestOf(ids);
    const awaiting = await this.runs.awaitingApproval(ids);
    const drift = await driftStatuses(this.db, ids);
    const holdOf = await this.holds.ofEach(this.db, ids);
    return (row) => ({
      id: row.id,
      name: row.name,
      engine: EngineName.nullable().parse(row.engine),
      components: instances
        .filter(({ deploymentId }) => deploymentId === row.id)
        .map(({ address, resources, versionId }) => ({ address, resources, serial: serials.get(versionId) ?? 0 })),
      latestRun: latestRuns.find(({ deployment }) => deployment === row.name) ?? null,
      awaitingApproval: awaiting.filter(({ deployment }) => deployment === row.name),
      lock: lockOf(row),
      hold: holdOf(row.id) ?? null,
      drift: drift.get(row.id) ?? null,
      createdAt: row.createdAt.toISOString(),
    });
  }
}
