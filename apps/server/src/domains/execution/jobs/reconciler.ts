import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import {
  checkWritable,
  Database,
  followDatabaseClock,
  Logger,
  now,
  Periodic,
  Settings,
} from '../../../platform/index.js';
import { RunWaker } from '../machine/run-waker.js';
import { Restores } from '../runs/restores.js';
import { findJob } from '../store/held-job.js';
import { JobOffers } from '../store/job-offers.js';
import { JobEndings } from './job-endings.js';

const MAX_PERIOD_MS = 5000;

/** Mends from PostgreSQL whatever a crash or an outage dropped. Every server runs one; all its steps are safe to repeat. */
@Injectable()
export class Reconciler implements OnApplicationBootstrap {
  /** The latest unbroken time in which this server could have stored every heartbeat. */
  readonly #listening = { since: 0, until: 0 };

  constructor(
    private readonly db: Database,
    private readonly offers: JobOffers,
    private readonly periodic: Periodic,
    private readonly waker: RunWaker,
    private readonly endings: JobEndings,
    private readonly restores: Restores,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {}

  /** Each step has its own loop, so that a queue that hangs holds up neither leases nor runs. */
  onApplicationBootstrap(): void {
    const pauseMs = Math.min(this.#leaseMs / 4, MAX_PERIOD_MS);
    this.periodic.every(pauseMs, 'Could not check whether the database was restored', () => this.restores.watch());
    this.periodic.every(pauseMs, 'Could not check the leases', () => this.#expireLeases());
    this.periodic.every(pauseMs, 'Could not look for runs to move on', () => this.waker.wakeAll());
    this.periodic.every(pauseMs, 'Could not refill the queue', () => this.offers.refill());
  }

  get #leaseMs(): number {
    return this.settings.leaseSeconds * 1000;
  }

  async #expireLeases(): Promise<void> {
    // A database that is full or read-only answers, but stores no heartbeat.
    await checkWritable(this.db);
    await followDatabaseClock(this.db);
    const where = { status: 'running', leaseEndsAt: { lt: now() } } as const;
    const overdue = await this.db.job.findMany({ where, select: { id: true } });
    if (!this.#hasListenedForALease()) return;
    for (const { id } of overdue) {
      await findJob(this.db, id)
        .then((job) => job && this.endings.expire(job))
        .catch((err: unknown) => this.logger.error({ err, jobId: id }, 'Could not end a lease'));
    }
  }

  /**
   * Call it whenever the database has answered. A long gap between calls means that this server or the database was
   * down or frozen, which is not the workers' fault: they get a whole lease to be heard again.
   */
  #hasListenedForALease(): boolean {
    const time = now().getTime();
    if (Math.abs(time - this.#listening.until) > this.#leaseMs / 2) this.#listening.since = time;
    this.#listening.until = time;
    return time - this.#listening.since >= this.#leaseMs;
  }
}
