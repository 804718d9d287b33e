import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { fromNow } from '../database/clock.js';
import { Database } from '../database/database.js';
import { Logger } from '../logger.js';
import { Settings } from '../settings.js';
import { ConfigurationRetention } from '../stacks/configuration-retention.js';

const HOUR_MS = 3_600_000;
const RUNS_AT_ONCE = 50;

/**
 * Deletes the logs, jobs and plans of runs that ended long ago, and the files that only they needed. The runs
 * themselves stay, and so does every state.
 */
@Injectable()
export class Retention implements OnApplicationBootstrap, BeforeApplicationShutdown {
  #timer?: NodeJS.Timeout;
  #sweeping?: Promise<void>;

  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    private readonly configurations: ConfigurationRetention,
    private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    const sweep = (): void => {
      this.#sweeping = this.sweep().catch((err: unknown) =>
        this.logger.warn({ err }, 'Could not delete old logs and plans'),
      );
    };
    this.#timer = setInterval(sweep, HOUR_MS);
    sweep();
  }

  async beforeApplicationShutdown(): Promise<void> {
    clearInterval(this.#timer);
    this.#timer = undefined;
    await this.#sweeping;
  }

  async sweep(): Promise<void> {
    await this.#sweepRuns();
    for (const stackId of await this.configurations.stacksToSweep()) {
      await this.#sweepConfigurations(stackId).catch((err: unknown) =>
        this.logger.warn({ err, stackId }, 'Could not remove old configurations'),
      );
    }
  }

  async #sweepConfigurations(stackId: string): Promise<void> {
    while (this.#timer) {
      if ((await this.configurations.removeSome(stackId)) === 0) return;
    }
  }

  async #sweepRuns(): Promise<void> {
    const finishedAt = { lt: fromNow(-this.settings.logRetentionDays * 24 * HOUR_MS) };
    const where = { finishedAt, holds: { none: {} }, OR: [{ jobs: { some: {} } }, { rounds: { some: {} } }] };
    while (this.#timer) {
      const ids = (await this.db.run.findMany({ where, select: { id: true }, take: RUNS_AT_ONCE })).map(({ id }) => id);
      if (ids.length === 0) return;
      const ofRuns = { runId: { in: ids } };
      await this.db.$transaction([
        this.db.jobProgress.deleteMany({ where: { job: ofRuns } }),
        this.db.jobArtifact.deleteMany({ where: { job: ofRuns } }),
        this.db.job.deleteMany({ where: ofRuns }),
        this.db.round.deleteMany({ where: ofRuns }),
        // The last event is the final status, which ends a follower's stream.
        this.db
          .$executeRaw`DELETE FROM "RunEvent" e USING "Run" r WHERE r.id = e."runId" AND r.id = ANY(${ids}) AND e.sequence < r."eventCount"`,
      ]);
    }
  }
}
