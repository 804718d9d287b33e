import { Injectable } from '@nestjs/common';
import {
  type Hold,
  type Page,
  type PageQuery,
  ProblemError,
  type RoundPlan,
  type Run,
  type RunQuery,
  RunSummary,
} from '#contracts';
import { distinctDiagnostics } from '#planner';
import { aftermathOf, countedChanges, endedShort, RUN_KINDS, type RunKind, withoutSensitiveIds } from '#runs';
import {
  Database,
  pageArguments,
  type Prisma,
  type Reach,
  type RunRow,
  toPage,
  type Transaction,
} from '../../../platform/index.js';
import { Holds } from '../../deployments/index.js';
import { StacksService } from '../../stacks/index.js';
import { JobStore } from '../store/job-store.js';
import { Rounds } from '../store/rounds.js';
import { RunStore } from '../store/run-store.js';

const NAMES = { stack: { select: { name: true } }, deployment: { select: { name: true } } } as const;
const SEALED = { report: true, pinned: true, pushed: true } as const;

const WITHHELD_REASON = "Not approved automatically. The run's page says why.";

type NamedRow = Omit<RunRow, keyof typeof SEALED> & { stack: { name: string }; deployment: { name: string } };

/** Runs as readers see them. */
@Injectable()
export class RunViews {
  constructor(
    private readonly db: Database,
    private readonly runs: RunStore,
    private readonly stacks: StacksService,
    private readonly rounds: Rounds,
    private readonly holds: Holds,
    private readonly jobs: JobStore,
  ) {}

  async ofStack(stack: string, query: PageQuery, reach: Reach[] | undefined): Promise<Page<RunSummary>> {
    return this.list({ ...query, stack: (await this.stacks.byName(stack)).name }, reach);
  }

  async list(query: RunQuery, reach: Reach[] | undefined): Promise<Page<RunSummary>> {
    const page = pageArguments(query, 'desc');
    const where = {
      ...page.where,
      OR: reach?.map(runsWithin),
      stack: { name: query.stack },
      deployment: { name: query.deployment },
      kind: { not: query.driftChecks === 'false' ? ('drift' as const) : undefined },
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
    const where = { deploymentId: { in: deploymentIds }, kind: { not: 'drift' as const } };
    const groups = await this.db.run.groupBy({ by: ['deploymentId'], where, _max: { id: true } });
    return this.summaries(groups.flatMap(({ _max }) => _max.id ?? []));
  }

  async awaitingApproval(deploymentIds: string[]): Promise<RunSummary[]> {
    const where = { deploymentId: { in: deploymentIds }, status: 'awaiting_approval' as const };
    return (await this.db.run.findMany({ where, include: NAMES, omit: SEALED, orderBy: { id: 'asc' } })).map(summarise);
  }

  async get(id: string): Promise<Run> {
    const include = { ...NAMES, configuration: { select: { author: true, commit: true } } };
    const row = await this.db.run.findUnique({ where: { id }, include, omit: { pushed: true } });
    if (!row) throw new ProblemError('not_found', `There is no run ${id}.`);
    const { components, diagnostics, providers, atRisk, stoppedBy } = this.runs.reportOf(row);
    const run = { ...summarise(row), stoppedBy, atRisk, hold: await this.holds.concerning(this.db, row) };
    const plans = await this.rounds.plans(this.db, id);
    const applies = await this.jobs.applies(this.db, id, endedShort(run) ? undefined : partlyDeferred(plans));
    const changes = countedChanges(plans, applies);
    return {
      ...run,
      uploader: row.configuration.author,
      commit: row.configuration.commit ?? undefined,
      approvals: await this.rounds.approvals(this.db, id),
      overrides: plans.some(({ policy }) => policy) ? await this.rounds.overrides(this.db, id) : [],
      changed: plans.some(({ changed }) => changed),
      components,
      changes: changes.map(({ component, address, actions }) => ({ component, address, actions })),
      moves: plans[0]?.moves,
      providers,
      aftermath: aftermathOf(run, changes, applies),
      diagnostics: distinctDiagnostics(Object.values(diagnostics).flat()),
    };
  }

  /** For a wider audience than the stack's readers: without text that may hold a secret. */
  async withoutSensitiveText(tx: Transaction, id: string): Promise<{ run: RunSummary; hold?: Hold }> {
    const row = await tx.run.findUniqueOrThrow({ where: { id }, include: NAMES, omit: { pushed: true, pinned: true } });
    const isSensitive = row.reason === this.runs.reportOf(row).sensitiveReason;
    const hold = await this.holds.concerning(tx, row);
    return {
      run: summarise({ ...row, reason: isSensitive ? WITHHELD_REASON : row.reason }),
      hold: hold && withoutSensitiveIds(hold),
    };
  }

  /** The first of these runs that caused a hold or is kept back by one. */
  async firstHeld(ids: string[]): Promise<{ id: string; hold: Hold } | undefined> {
    const where = { id: { in: ids }, deployment: { holds: { some: {} } } };
    for (const row of await this.db.run.findMany({ where, omit: SEALED, orderBy: { id: 'asc' } })) {
      const hold = await this.holds.concerning(this.db, row);
      if (hold) return { id: row.id, hold };
    }
    return undefined;
  }

  /** Whether the run, or the job's run, belongs to a deployment within this reach. */
  async isWithin(reach: Reach[] | undefined, of: { run: string } | { job: string }): Promise<boolean> {
    const which = 'run' in of ? { id: of.run } : { jobs: { some: { id: of.job } } };
    return (await this.db.run.count({ where: { ...which, OR: reach?.map(runsWithin) } })) > 0;
  }

  /** Their ids, the oldest first. */
  unfinishedOf(tx: Transaction, deploymentId: string): Promise<string[]> {
    return this.runs.unfinished(tx, { deploymentId });
  }

  async hasUnfinished(deploymentId: string, kind: RunKind): Promise<boolean> {
    return (await this.runs.unfinished(this.db, { deploymentId, kind })).length > 0;
  }

  /** The newest by default. Undefined too once retention has deleted it. */
  async findPlan(id: string, round?: number): Promise<RoundPlan | undefined> {
    return (await this.rounds.plans(this.db, id, round)).at(-1);
  }

  async plan(id: string, round: number | undefined): Promise<RoundPlan> {
    const plan = await this.findPlan(id, round);
    if (!plan)
      throw new ProblemError(
        'not_found',
        `Run ${id} has no finished plan${round === undefined ? '' : ` for round ${round}`}.`,
      );
    return plan;
  }
}

function runsWithin({ stacks, deployments }: Reach): Prisma.RunWhereInput {
  return { stack: stacks && { name: { in: stacks } }, deployment: deployments && { name: { in: deployments } } };
}

export function summarise(row: NamedRow): RunSummary {
  return RunSummary.parse({
    ...row,
    operation: RUN_KINDS[row.kind].operation,
    mode: RUN_KINDS[row.kind].mode,
    stack: row.stack.name,
    deployment: row.deployment.name,
    rounds: row.round,
    engine: row.engineName && { name: row.engineName, version: row.engineVersion },
    createdAt: row.createdAt.toISOString(),
    finishedAt: row.finishedAt?.toISOString() ?? null,
  });
}

/** Only these components can be applied in more than one round. */
function partlyDeferred(plans: readonly RoundPlan[]): string[] {
  return plans.flatMap(({ deferred }) => deferred).flatMap((each) => (each.resources ? [each.component] : []));
}
