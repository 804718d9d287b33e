import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { JobQueue } from '#queue';
import { Database } from '../database/database.js';
import { Logger } from '../logger.js';
import { Scheduler } from '../runs/scheduler.js';
import { Settings } from '../settings.js';
import { JobEndings } from './job-endings.js';
import { findJob } from './job-leases.js';

const MAX_PERIOD_MS = 5000;
/** For each queue. Those further back are sent as they move up. */
const RESENT_AT_ONCE = 100;

/** Mends from PostgreSQL whatever a crash or an outage dropped. Every server runs one; all its steps are safe to repeat. */
@Injectable()
export class Reconciler implements OnApplicationBootstrap, BeforeApplicationShutdown {
  readonly #stopping = new AbortController();
  #loop?: Promise<void>;
  /** Since when this server could have heard every heartbeat. */
  #listeningSince = Date.now();

  constructor(
    private readonly db: Database,
    private readonly queue: JobQueue,
    private readonly scheduler: Scheduler,
    private readonly endings: JobEndings,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    this.#loop = this.#repeat();
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.#stopping.abort();
    await this.#loop;
  }

  async #repeat(): Promise<void> {
    const { signal } = this.#stopping;
    const period = Math.min((this.settings.leaseSeconds * 1000) / 4, MAX_PERIOD_MS);
    while (!signal.aborted) {
      try {
        await this.#expireLeases();
        await this.scheduler.wakeAll();
        await this.#refillQueues();
      } catch (err) {
        this.#listeningSince = Date.now();
        this.logger.warn({ err }, 'Could not reconcile');
      }
      await sleep(period, undefined, { signal }).catch(() => undefined);
    }
  }

  async #expireLeases(): Promise<void> {
    const [{ started } = { started: new Date() }] = await this.db.$queryRaw<
      { started: Date }[]
    >`SELECT pg_postmaster_start_time() AS started`;
    // After an outage of this server or of the database, workers get a whole lease to be heard again.
    const since = Math.max(this.#listeningSince, started.getTime());
    if (Date.now() < since + this.settings.leaseSeconds * 1000) return;
    const where = { status: 'running', leaseEndsAt: { lt: new Date() } };
    for (const { id } of await this.db.job.findMany({ where, select: { id: true } })) {
      const job = await findJob(this.db, id);
      if (job) await this.endings.expire(job);
    }
  }

  async #refillQueues(): Promise<void> {
    const waiting = await this.db.$queryRaw<{ id: string; queue: string; priority: number }[]>`
      SELECT id, queue, priority FROM (
        SELECT id, queue, priority, row_number() OVER (PARTITION BY queue ORDER BY priority, id) AS place
        FROM "Job" WHERE status = 'queued'
      ) AS ranked WHERE place <= ${RESENT_AT_ONCE}`;
    // The queue's absence says nothing about heartbeats, which do not pass through it.
    await Promise.all(waiting.map(({ queue, id, priority }) => this.queue.enqueue(queue, id, priority))).catch(
      (err: unknown) => this.logger.warn({ err }, 'Could not refill the queue'),
    );
  }
}
