import { Injectable } from '@nestjs/common';
import {
  ProblemError,
  RunSummary,
  type Page,
  type PageQuery,
  type RoundPlan,
  type Run,
  type RunQuery,
} from '#contracts';
import { distinctDiagnostics } from '#planner';
import { Database } from '../database/database.js';
import type { Run as RunRow } from '../database/generated/client.js';
import { Sealer } from '../encryption/sealer.js';
import { Holds } from '../holds/holds.js';
import { pageArguments, toPage } from '../http/paging.js';
import { StacksService } from '../stacks/stacks.service.js';
import { Rounds } from './rounds.js';
import { openReport } from './run-report.js';

const NAMES = { stack: { select: { name: true } }, deployment: { select: { name: true } } } as const;
const SEALED = { report: true, pinned: true, pushed: true } as const;

type NamedRow = Omit<RunRow, keyof typeof SEALED> & { stack: { name: string }; deployment: { name: string } };

/** Runs as readers see them. */
@Injectable()
export class RunViews {
  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
    private readonly stacks: StacksService,
    private readonly rounds: Rounds,
    private readonly holds: Holds,
  ) {}

  async ofStack(stack: string, query: PageQuery): Promise<Page<RunSummary>> {
    return this.list(query, [(await this.stacks.byName(stack)).name]);
  }

  /** Within these stacks, or within all. */
  async list(query: RunQuery, stacks: string[] | undefined): Promise<Page<RunSummary>> {
    const page = pageArguments(query, 'desc');
    const where = {
      ...page.where,
      stack: { name: { equals: query.stack, in: stacks } },
      deployment: { name: query.deployment },
      mode: { not: query.driftChecks === 'false' ? 'drift' : undefined },
      status: { in: query.status && [query.status].flat() },
    };
    return toPage(await this.db.run.findMany({ ...page, where, include: NAMES, omit: SEALED }), query, summarise);
  }

  async summary(id: string): Promise<RunSummary> {
    return summarise(await this.db.run.findUniqueOrThrow({ where: { id }, include: NAMES, omit: SEALED }));
  }

  async summaries(ids: string[]): Promise<RunSummary[]> {
    return (
      await this.db.run.findMany({ where: { id: { in: ids } }, include: NAMES, omit: SEALED, orderBy: { id: 'asc' } })
    ).map(summarise);
  }

  async latestOf(deploymentIds: string[]): Promise<RunSummary[]> {
    const where = { deploymentId: { in: deploymentIds }, mode: { not: 'drift' } };
    const groups = await this.db.run.groupBy({ by: ['deploymentId'], where, _max: { id: true } });
    return this.summaries(groups.flatMap(({ _max }) => _max.id ?? []));
  }

  async awaitingApproval(deploymentIds: string[]): Promise<RunSummary[]> {
    const where = { deploymentId: { in: deploymentIds }, status: 'awaiting_approval' };
    return (await this.db.run.findMany({ where, include: NAMES, omit: SEALED, orderBy: { id: 'asc' } })).map(summarise);
  }

  async get(id: string): Promise<Run> {
    const row = await this.db.run.findUnique({ where: { id }, include: NAMES, omit: { pushed: true } });
    if (!row) throw new ProblemError('not_found', `There is no run ${id}.`);
    const { components, diagnostics, providers, atRisk } = openReport(this.sealer, row);
    const plans = await this.rounds.plans(this.db, id);
    return {
      ...summarise(row),
      approvals: await this.rounds.approvals(this.db, id),
      changed: plans.some(({ changed }) => changed),
      components,
      changes: changesIn(plans),
      providers,
      atRisk,
      hold: await this.holds.concerning(this.db, row),
      diagnostics: distinctDiagnostics(Object.values(diagnostics).flat()),
    };
  }

  /** The newest by default. */
  async plan(id: string, round: number | undefined): Promise<RoundPlan> {
    const plan = (await this.rounds.plans(this.db, id, round)).at(-1);
    if (!plan)
      throw new ProblemError(
        'not_found',
        `Run ${id} has no finished plan${round === undefined ? '' : ` for round ${round}`}.`,
      );
    return plan;
  }
}

export function summarise(row: NamedRow): RunSummary {
  return RunSummary.parse({
    ...row,
    stack: row.stack.name,
    deployment: row.deployment.name,
    rounds: row.round,
    engine: row.engineName && { name: row.engineName, version: row.engineVersion },
    createdAt: row.createdAt.toISOString(),
    finishedAt: row.finishedAt?.toISOString() ?? null,
  });
}

/** A component that was planned again counts by its last plan: the earlier one was dropped unapplied. */
function changesIn(plans: readonly RoundPlan[]): Run['changes'] {
  const latest = new Map(plans.flatMap(({ components }) => components).map((plan) => [plan.component, plan]));
  return [...latest.values()].flatMap(({ component, resources }) =>
    resources
      .filter(({ actions }) => actions.some((action) => action !== 'no-op' && action !== 'read'))
      .map(({ address, actions }) => ({ component, address, actions })),
  );
}
