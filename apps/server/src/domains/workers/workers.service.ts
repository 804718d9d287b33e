import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import {
  type EngineRelease,
  type Page,
  type PageQuery,
  ProblemError,
  type Registration,
  WORKER_HEARTBEAT_MS,
  type WorkerOperation,
  WorkerSummary,
} from '#contracts';
import { queueName } from '#queue';
import {
  Database,
  fromNow,
  Logger,
  Notifications,
  now,
  pageArguments,
  toPage,
  type Transaction,
  type WorkerRow,
} from '../../platform/index.js';
import { operationsOf, type WorkerScope } from '../access/index.js';

/** Hears a pool's name when a worker joins it, returns to it, or changes its engines. */
export const WORKERS_CHANNEL = 'workers';

@Injectable()
export class WorkersService {
  constructor(
    private readonly db: Database,
    private readonly notifications: Notifications,
    private readonly logger: Logger,
  ) {}

  async register(scope: WorkerScope, id: string, registration: Registration): Promise<void> {
    const { name, pool, engines, providerSupply = '' } = registration;
    refuseOtherPool(scope, pool);
    const operations = operationsOf(scope, registration);
    const facts = { name, pool, engines, operations, providerSupply, token: scope.name };
    const isNews = await this.db.$transaction(async (tx) => {
      const known = await tx.worker.findUnique({ where: { id } });
      if (known && known.token !== scope.name)
        throw new ProblemError('forbidden', `Worker ${id} registered with another token than "${scope.name}".`);
      const data = { ...facts, lastSeenAt: now() };
      await tx.worker.upsert({ where: { id }, create: { id, ...data }, update: data });
      if (known && known.lastSeenAt > liveSince() && isDeepStrictEqual(known, { ...known, ...facts })) return false;
      await this.notifications.notify(tx, WORKERS_CHANNEL, pool);
      return true;
    });
    if (isNews) {
      this.logger.info({ worker: { id, name, pool, engines, operations } }, 'A worker registered');
      await this.db.worker.deleteMany({ where: { lastSeenAt: { lt: listedSince() } } });
    }
  }

  async signOff({ name: token }: WorkerScope, id: string): Promise<void> {
    await this.db.worker.deleteMany({ where: { id, token } });
  }

  async list(query: PageQuery): Promise<Page<WorkerSummary>> {
    const page = pageArguments(query);
    const rows = await this.db.worker.findMany({
      ...page,
      where: { ...page.where, lastSeenAt: { gt: listedSince() } },
    });
    return toPage(rows, query, present);
  }

  async liveCounts(): Promise<{ pool: string; count: number }[]> {
    const groups = await this.db.worker.groupBy({
      by: ['pool'],
      where: { lastSeenAt: { gt: liveSince() } },
      _count: true,
    });
    return groups.map(({ pool, _count }) => ({ pool, count: _count }));
  }

  /** Changes whenever the pool's live workers may choose another package for a provider that a stack does not lock. */
  async providerSupply(db: Transaction, pool: string): Promise<string> {
    const where = { pool, lastSeenAt: { gt: liveSince() } };
    const rows = await db.worker.findMany({ where, select: { providerSupply: true } });
    return [...new Set(rows.map((row) => row.providerSupply))].sort().join();
  }

  /** Those that some live worker takes from. */
  async liveQueues(): Promise<string[]> {
    const rows = await this.db.worker.findMany({ where: { lastSeenAt: { gt: liveSince() } } });
    return [...new Set(rows.map(present).flatMap(queuesFor))];
  }

  /** Each release that some live worker of the pool can run for such a job, once. */
  async liveEngines(db: Transaction, pool: string, operation: WorkerOperation): Promise<EngineRelease[]> {
    const where = { pool, operations: { has: operation }, lastSeenAt: { gt: liveSince() } };
    const rows = await db.worker.findMany({ where, orderBy: { id: 'asc' } });
    const engines = rows.flatMap((row) => present(row).engines);
    return [...new Map(engines.map((engine) => [`${engine.name} ${engine.version}`, engine])).values()];
  }
}

/** The queues whose jobs a worker with this token may run. */
export function queuesOf(scope: WorkerScope, worker: Omit<Registration, 'name'>): string[] {
  refuseOtherPool(scope, worker.pool);
  return queuesFor({ ...worker, operations: operationsOf(scope, worker) });
}

function queuesFor({ pool, engines, operations }: Pick<WorkerSummary, 'pool' | 'engines' | 'operations'>): string[] {
  return [
    ...new Set(engines.flatMap((engine) => operations.map((operation) => queueName({ pool, engine, operation })))),
  ];
}

function refuseOtherPool({ name, pool }: WorkerScope, wanted: string): void {
  if (pool === undefined || pool === wanted) return;
  throw new ProblemError(
    'forbidden',
    `The worker token "${name}" is for pool "${pool}", not "${wanted}". Start the worker with --pool ${pool}.`,
  );
}

function present(row: WorkerRow): WorkerSummary {
  return WorkerSummary.parse({ ...row, lastSeenAt: row.lastSeenAt.toISOString() });
}

/** A worker counts as live through two missed heartbeats. */
function liveSince(): Date {
  return fromNow(-3 * WORKER_HEARTBEAT_MS);
}

/** A silent worker is listed for a while, so that an operator can see which one went away. */
function listedSince(): Date {
  return fromNow(-15 * 60_000);
}
