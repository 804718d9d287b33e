import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import {
  ProblemError,
  Registration,
  type EngineRelease,
  type Page,
  type PageQuery,
  type WorkerSummary,
} from '#contracts';
import type { WorkerScope } from '../access/worker-tokens.js';
import { now } from '../database/clock.js';
import { Database, type Transaction } from '../database/database.js';
import type { Worker } from '../database/generated/client.js';
import { Notifications } from '../database/notifications.js';
import { pageArguments, toPage } from '../http/paging.js';
import { Logger } from '../logger.js';
import { listedSince, liveSince } from './liveness.js';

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
    refuseOtherPool(scope, registration.pool);
    const isNews = await this.db.$transaction(async (tx) => {
      const known = await tx.worker.findUnique({ where: { id, lastSeenAt: { gt: liveSince() } } });
      if (known) refuseOtherPool(scope, known.pool);
      const data = { ...registration, lastSeenAt: now() };
      await tx.worker.upsert({ where: { id }, create: { id, ...data }, update: data });
      if (known && isDeepStrictEqual(Registration.parse(known), registration)) return false;
      await this.notifications.notify(tx, WORKERS_CHANNEL, registration.pool);
      return true;
    });
    if (!isNews) return;
    this.logger.info({ worker: { id, ...registration } }, 'A worker registered');
    await this.db.worker.deleteMany({ where: { lastSeenAt: { lt: listedSince() } } });
  }

  async signOff({ pool }: WorkerScope, id: string): Promise<void> {
    await this.db.worker.deleteMany({ where: { id, pool } });
  }

  async list(query: PageQuery): Promise<Page<WorkerSummary>> {
    const page = pageArguments(query);
    const rows = await this.db.worker.findMany({
      ...page,
      where: { ...page.where, lastSeenAt: { gt: listedSince() } },
    });
    return toPage(rows, query, present);
  }

  /** Each release that some live worker of the pool can run, once. */
  async liveEngines(db: Transaction, pool: string): Promise<EngineRelease[]> {
    const rows = await db.worker.findMany({ where: { pool, lastSeenAt: { gt: liveSince() } }, orderBy: { id: 'asc' } });
    const engines = rows.flatMap((row) => Registration.parse(row).engines);
    return [...new Map(engines.map((engine) => [`${engine.name} ${engine.version}`, engine])).values()];
  }
}

function refuseOtherPool({ name, pool }: WorkerScope, wanted: string): void {
  if (pool === undefined || pool === wanted) return;
  throw new ProblemError(
    'forbidden',
    `The worker token "${name}" is for pool "${pool}", not "${wanted}". Start the worker with --pool ${pool}.`,
  );
}

function present(row: Worker): WorkerSummary {
  return { id: row.id, ...Registration.parse(row), lastSeenAt: row.lastSeenAt.toISOString() };
}
