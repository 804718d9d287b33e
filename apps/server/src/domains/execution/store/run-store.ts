import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { ApplyMoment, PinnedValues } from '#compiler';
import {
  type ComponentProgress,
  type Diagnostic,
  type PolicyVersion,
  ProblemError,
  type ResourceAtRisk,
  type StoppedBy,
  type UsedProvider,
} from '#contracts';
import type { Moves, RunEnvironment } from '#planner';
import { ALL_RUN_KINDS, RUN_KINDS, type RunKind } from '#runs';
import {
  type AppliedConfigurationRow,
  Database,
  type Prisma,
  type RunRow,
  sealedColumn,
  Sealer,
  type Transaction,
} from '../../../platform/index.js';
import type { Push } from '../../deployments/index.js';

/** What a run has to tell so far. */
export interface RunReport {
  components: ComponentProgress[];
  /** By the phase that found them, since each pass over a phase finds them all again. */
  diagnostics: Record<string, readonly Diagnostic[]>;
  /** The instances that earlier rounds brought up to date. */
  settled: string[];
  providers: UsedProvider[];
  atRisk: ResourceAtRisk[];
  /** The run's reason, if approval checks computed it from something that may hold a secret. */
  sensitiveReason?: string;
  /** The policies that have seen the latest round's plan. */
  policies?: readonly PolicyVersion[];
  stoppedBy?: StoppedBy;
}

export const RUN_REPORT = sealedColumn('Run', 'report').json<RunReport>();
/** What stays the same through all rounds of a run. */
export interface RunPins extends Omit<PinnedValues, 'planTime'> {
  readonly planTime?: string;
  readonly environment?: RunEnvironment;
  readonly moment?: ApplyMoment;
  readonly moves?: Moves;
}

export const RUN_PINNED = sealedColumn('Run', 'pinned').json<RunPins>();
export const RUN_PUSHED = sealedColumn('Run', 'pushed').json<Push>();

export const UNFINISHED = { finishedAt: null } as const;
export const NOT_PARTIAL = { include: { isEmpty: true }, exclude: { isEmpty: true } } as const;

const APPLYING_KINDS = ALL_RUN_KINDS.filter((kind) => RUN_KINDS[kind].appliesConfiguration);

/** What a run's locks and its turn for a pass are chosen by. It never changes. */
const FIXED_PARTS = { stackId: true, deploymentId: true, configurationId: true, kind: true, rollout: true } as const;
type FixedParts = Pick<RunRow, keyof typeof FIXED_PARTS>;

/** The queries about runs that several parts of this domain make. */
@Injectable()
export class RunStore {
  readonly #fixedParts = new LRUCache<string, FixedParts>({
    max: 10_000,
    fetchMethod: async (id) => (await this.db.run.findUnique({ where: { id }, select: FIXED_PARTS })) ?? undefined,
    ignoreFetchAbort: true,
  });

  constructor(
    private readonly db: Database,
    private readonly sealer: Sealer,
  ) {}

  fixedParts(id: string): Promise<FixedParts | undefined> {
    return this.#fixedParts.fetch(id);
  }

  reportOf(row: Pick<RunRow, 'id' | 'report'>): RunReport {
    return (
      this.sealer.open(RUN_REPORT, row) ?? { components: [], diagnostics: {}, settled: [], providers: [], atRisk: [] }
    );
  }

  /** The state that a push run is to store. It is kept only until the run ends. */
  async pushOf(tx: Transaction, id: string): Promise<Push> {
    const row = await tx.run.findUniqueOrThrow({ where: { id }, select: { id: true, pushed: true } });
    const push = this.sealer.open(RUN_PUSHED, row);
    if (!push) throw new ProblemError('run_finished', `Run ${id} has ended, and its pushed state is gone.`);
    return push;
  }

  /** What each later run has moved, in order, since a configuration was applied. */
  async movesSince(
    tx: Transaction,
    { deploymentId, runId, appliedAt }: AppliedConfigurationRow,
  ): Promise<Moves['list'][]> {
    const rows = await tx.run.findMany({
      where: { deploymentId, id: { not: runId }, movedAt: { gt: appliedAt } },
      select: { id: true, pinned: true },
      orderBy: { movedAt: 'asc' },
    });
    return rows.map((row) => this.sealer.open(RUN_PINNED, row)?.moves?.list ?? []);
  }

  /** Their ids, the oldest first. */
  async unfinished(tx: Transaction, where: Prisma.RunWhereInput): Promise<string[]> {
    const rows = await tx.run.findMany({
      where: { ...UNFINISHED, ...where },
      select: { id: true },
      orderBy: { id: 'asc' },
    });
    return rows.map(({ id }) => id);
  }

  /** A run that was started after this one, and has left the deployment with something else. */
  async overtaker(
    tx: Transaction,
    { id, deploymentId, destroy }: Pick<RunRow, 'id' | 'deploymentId' | 'destroy'>,
    contentKey: string,
  ): Promise<string | undefined> {
    const OR = [{ destroy: !destroy }, { configuration: { contentKey: { not: contentKey } } }];
    const where = { deploymentId, id: { gt: id }, kind: { in: APPLYING_KINDS }, status: 'applied' as const, OR };
    return (await tx.run.findFirst({ where, select: { id: true }, orderBy: { id: 'desc' } }))?.id;
  }

  /** Of the deployment's queued runs before or after one, the first of each kind. Not all of them are in line. */
  async firstInLine(
    tx: Transaction,
    deploymentId: string,
    id: { lt: string } | { gt: string },
  ): Promise<{ id: string; kind: RunKind }[]> {
    const where = { deploymentId, id, status: 'queued', speculative: false, standsAside: false } as const;
    const groups = await tx.run.groupBy({ by: ['kind'], where, _min: { id: true }, orderBy: { _min: { id: 'asc' } } });
    return groups.map(({ kind, _min }) => ({ id: _min.id ?? '', kind }));
  }
}
